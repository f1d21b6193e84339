#include "connectors/mysql/binlog/retention.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "connectors/mysql/binlog/file_scan.h"
#include "connectors/mysql/server.h"
#include "model/text.h"

namespace millrace {
namespace {

std::string duration_text(double seconds) {
  constexpr double minute = 60;
  constexpr double hour = 60 * minute;
  constexpr double day = 24 * hour;
  if (seconds >= 2 * day) return fmt::format("{} days", std::floor(seconds / day));
  if (seconds >= 2 * hour) return fmt::format("{} hours", std::floor(seconds / hour));
  if (seconds >= 2 * minute) return fmt::format("{} minutes", std::floor(seconds / minute));
  return fmt::format("{} s", std::floor(seconds));
}

/// A file expires by the time of its last write, which is when the next one is made. 0 for the file in use.
double seconds_since_closed(MysqlServer& server, const BinlogOffset& place) {
  const std::vector<BinlogOffset> files = server.log_files();
  const auto next = std::ranges::upper_bound(files, place.file_number(), {}, &BinlogOffset::file_number);
  if (next == files.end()) return 0;
  if (next == files.begin()) return std::numeric_limits<double>::infinity();
  const int64_t closed = FileScan(server, *next).created();
  const auto now = parse_number<int64_t>(server.session().query("SELECT UNIX_TIMESTAMP()").at(0).at(0));
  return static_cast<double>(std::max<int64_t>(now.value_or(closed) - closed, 0));
}

Headroom headroom_on(MysqlServer& server, const std::optional<BinlogPosition>& position) {
  const double kept = server.retention_seconds();
  if (kept == 0) {
    constexpr double endless = std::numeric_limits<double>::infinity();
    return {endless, endless,
            "binlog files do not expire by the server's settings, but a managed service may still delete them"};
  }
  const double age = position ? seconds_since_closed(server, position->place) : 0;
  const double left = std::max(kept - age, 0.0);
  std::string detail = "binlog files expire after " + duration_text(kept);
  if (age > 0) {
    detail += fmt::format(", and {}, which the job still needs, {}", position->place.file,
                          left > 0 ? "does so in " + duration_text(left) : "has expired");
  }
  const bool in_days = server.variable("binlog_expire_logs_seconds").empty();
  return {left, kept, detail,
          fmt::format("raise {} on the server{}", in_days ? "expire_logs_days" : "binlog_expire_logs_seconds",
                      age > 0 ? ", or let the job catch up" : "")};
}

}  // namespace

Headroom binlog_headroom(const std::vector<MysqlEndpoint>& endpoints, std::string_view position) {
  constexpr std::chrono::seconds patience{3};
  const auto stored = position.empty() ? std::nullopt : std::optional(BinlogPosition::decode(position));
  for (MysqlEndpoint endpoint : endpoints) {
    endpoint.connect_timeout = endpoint.read_timeout = patience;
    if (stored) endpoint.identity = stored->server;
    try {
      MysqlServer server(endpoint);
      return headroom_on(server, stored);
    } catch (const Failure& failure) {
      if (failure.fault() != Fault::transient) throw;
    }
  }
  throw Failure(Fault::transient, "the server of the job's position does not answer",
                "check again once the job has run");
}

}  // namespace millrace
