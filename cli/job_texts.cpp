#include "cli/job_texts.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <vector>

#include "model/batch.h"
#include "model/log_format.h"
#include "model/text.h"

namespace millrace {
namespace {

/// Names and errors come from elsewhere, and must not steer the terminal.
std::string text_in(const Json& object, const char* name) {
  const Json value = object.value(name, Json());
  if (value.is_null()) return "";
  return printable(value.is_string() ? value.get<std::string>() : value.dump());
}

std::string lag_of(const Json& object) {
  const Json& lag = object.at("lag_seconds");
  return lag.is_null() ? "-" : fmt::format("{:.1f} s", lag.get<double>());
}

std::string rate_of(const Json& object) {
  return fmt::format("{:.0f}", object.value("rows_per_second", 0.0));
}

std::string time_of(const Json& milliseconds) {
  return fmt::format("{:%FT%TZ}", fmt::gmtime(static_cast<std::time_t>(milliseconds.get<int64_t>() / 1000)));
}

/// Nothing for an empty value.
std::string labelled(std::string_view label, const std::string& value, std::string_view indent = "  ") {
  return value.empty() ? "" : fmt::format("{}{}: {}\n", indent, label, value);
}

std::string trouble_text(const Json& job) {
  std::string text = labelled("waiting", text_in(job, "waiting"));
  if (const Json& failure = job.at("failure"); !failure.is_null()) {
    text += labelled("error", failure.at("cause")) + labelled("remedy", failure.at("remedy"));
    if (!job.at("retry_at").is_null()) text += labelled("next try", time_of(job.at("retry_at")));
  }
  return text;
}

std::string lane_text(const Json& lane) {
  constexpr std::string_view indent = "    ";
  const std::string part = text_in(lane, "part");
  std::string text =
      fmt::format("  {}{}: {}, lag {}, {} rows/s, {}\n", text_in(lane, "sink"),
                  part.empty() ? "" : fmt::format(" ({} on {})", part, text_in(lane, "node")), text_in(lane, "phase"),
                  lag_of(lane), rate_of(lane), counted(lane.at("rows").get<uint64_t>(), "row"));
  text += labelled("position", text_in(lane, "position"), indent);
  if (const Json& copy = lane.at("copy"); !copy.is_null()) {
    CopyProgress progress{
        text_in(copy, "table"), copy.at("rows"), copy.at("estimated_rows"), {}, copy.at("tables_left")};
    if (!copy.at("seconds_left").is_null()) progress.seconds_left = copy.at("seconds_left").get<double>();
    text += fmt::format("{}{}\n", indent, progress.text());
  }
  if (lane.at("dead_letters") != 0) text += labelled("dead letters", text_in(lane, "dead_letters"), indent);
  return text;
}

}  // namespace

std::string applied_text(const Json& reply) {
  const Json& job = reply.at("job");
  return fmt::format("{}: {}, {}\n{}", text_in(job, "name"), text_in(reply, "outcome"), text_in(job, "state"),
                     trouble_text(job));
}

std::string job_list_text(const Json& jobs) {
  if (jobs.empty()) return "no jobs\n";
  using Row = std::array<std::string, 6>;
  std::vector<Row> rows{{"NAME", "STATE", "NODE", "LAG", "ROWS/S", "ROWS"}};
  for (const Json& job : jobs) {
    const std::string node = text_in(job, "node");
    rows.push_back({text_in(job, "name"), text_in(job, "state"), node.empty() ? "-" : node, lag_of(job), rate_of(job),
                    text_in(job, "rows")});
  }
  std::array<size_t, std::tuple_size_v<Row>> widths{};
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths.at(i) = std::max(widths.at(i), row.at(i).size());
  }
  std::string text;
  for (const Row& row : rows) {
    for (size_t i = 0; i + 1 < row.size(); ++i) text += fmt::format("{:{}}  ", row.at(i), widths.at(i));
    text += row.back() + '\n';
  }
  return text;
}

std::string job_state_text(const Json& job) {
  return fmt::format("{}: {}\n", text_in(job, "name"), text_in(job, "state"));
}

std::string job_status_text(const Json& job) {
  std::string text = job_state_text(job) + trouble_text(job) + labelled("node", text_in(job, "node")) +
                     labelled("version", text_in(job, "version")) + labelled("source", text_in(job, "source")) +
                     labelled("limits", limits_text(job.at("limits")));
  for (const Json& lane : job.at("lanes")) text += lane_text(lane);
  if (job.at("lanes").empty()) {
    for (const Json& sink : job.at("sinks")) text += labelled("sink", printable(sink.get<std::string>()));
  }
  return text;
}

std::string limits_text(const Json& limits) {
  std::vector<std::string> set;
  if (limits.at("rows_per_second") != 0) set.push_back(text_in(limits, "rows_per_second") + " rows/s");
  if (limits.at("bytes_per_second") != 0) set.push_back(text_in(limits, "bytes_per_second") + " bytes/s");
  return set.empty() ? "none" : fmt::to_string(fmt::join(set, ", "));
}

std::string history_text(const Json& entries) {
  std::string text;
  for (const Json& entry : entries) {
    text += fmt::format("version {}, {}\n", text_in(entry, "version"), time_of(entry.at("changed_at")));
    for (const char* list : {"added", "removed"}) {
      for (const Json& object : entry.at(list)) text += labelled(list, printable(object.get<std::string>()));
    }
    for (const Json& change : entry.at("changes")) {
      const auto side = [&](const char* name) { return change.at(name).is_null() ? "unset" : text_in(change, name); };
      text += labelled(text_in(change, "option"), side("from") + " -> " + side("to"));
    }
  }
  return text;
}

std::string remains_text(const Json& reply) {
  std::string text;
  for (const Json& remains : reply.at("remains")) {
    for (const std::string_view line : split(remains.get_ref<const std::string&>(), '\n'))
      text += printable(line) + '\n';
  }
  return text;
}

std::string log_text(const Json& lines) {
  std::string text;
  for (const Json& line : lines) {
    const std::string part = text_in(line, "part");
    text += fmt::format("{} {} {}{}{}: {}\n", time_of(line.at("at")), text_in(line, "level"), text_in(line, "node"),
                        part.empty() ? "" : " ", part, line.at("message").get<std::string>());
  }
  return text;
}

}  // namespace millrace
