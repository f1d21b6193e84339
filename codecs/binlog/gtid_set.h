#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "codecs/binlog/mariadb_gtid.h"

namespace millrace {

/// Who numbered a transaction: a server's UUID, and the tag that the session chose, if any.
struct GtidOrigin {
  std::array<char, 16> uuid{};
  std::string tag;

  /// By unsigned bytes, as the server lists them.
  std::strong_ordering operator<=>(const GtidOrigin& other) const {
    const auto order = std::string_view(uuid.data(), uuid.size()) <=> std::string_view(other.uuid.data(), uuid.size());
    return std::is_neq(order) ? order : tag <=> other.tag;
  }
  bool operator==(const GtidOrigin&) const = default;
};

/// A tag as an event has it, which may be empty. Throws for a damaged one, which no stored position could hold.
std::string logged_tag(std::string_view bytes);

struct MysqlGtid {
  GtidOrigin origin;
  int64_t number = 0;

  [[nodiscard]] std::string text() const;
};

struct Gtid : std::variant<MysqlGtid, MariadbGtid> {
  using variant::variant;

  [[nodiscard]] std::string text() const;
};

/// The transactions that a reader has seen: of MySQL a set that may have gaps, of MariaDB the last in each domain.
class GtidSet {
 public:
  GtidSet() = default;
  explicit GtidSet(MariadbPosition position) : mariadb_(std::move(position)) {}

  /// Reads either family's notation, with any white space between its parts. Empty if `text` is not a GTID set.
  static std::optional<GtidSet> parse(std::string_view text);
  /// Reads MySQL's binary form, as in the binlog and the protocol. Throws for a damaged one.
  static GtidSet decode(std::string_view bytes);

  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string encode() const;

  /// These two take the next transaction in the log, and throw as `MariadbPosition::has_seen` does.
  void add(const Gtid& gtid);
  [[nodiscard]] bool contains(const Gtid& gtid) const;

  /// A MariaDB domain that both have stays as it is.
  void add(const GtidSet& other);
  /// MySQL's transactions that `other` lacks. MariaDB's all stay, since only a log's state tells what it has.
  [[nodiscard]] GtidSet minus(const GtidSet& other) const;
  [[nodiscard]] bool empty() const { return ranges_.empty() && mariadb_.empty(); }

  [[nodiscard]] const MariadbPosition& mariadb() const { return mariadb_; }
  MariadbPosition& mariadb() { return mariadb_; }
  bool operator==(const GtidSet&) const = default;

 private:
  struct Range {
    int64_t first;
    int64_t last;
    bool operator==(const Range&) const = default;
  };
  /// Sorted, and neither overlapping nor adjacent. Never empty.
  using Ranges = std::vector<Range>;

  void add(const GtidOrigin& origin, Range range);
  bool parse_one_server(std::string_view text);

  std::map<GtidOrigin, Ranges> ranges_;
  MariadbPosition mariadb_;
};

}  // namespace millrace
