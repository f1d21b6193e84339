#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace millrace::vitess {

/// For each shard of a keyspace, the transactions that have been read, as "MySQL56/" and a GTID set.
using Vgtid = std::map<std::string, std::string, std::less<>>;

inline constexpr std::string_view gtid_flavour = "MySQL56/";
/// Stands for a shard's newest position.
inline constexpr std::string_view current_gtid = "current";

/// Whether one shard's `position` holds every transaction of `other`.
bool includes(std::string_view position, std::string_view other);
/// The position with one more transaction, if that is named. A tablet sends none after an empty transaction.
std::string with_transaction(std::string_view position, std::string_view transaction);

/// Reads the JSON of Debezium and SeaTunnel. A `current` position may lack its shard. Throws a usage Failure.
Vgtid parse_vgtid(std::string_view json, const std::string& keyspace);
std::string vgtid_json(const Vgtid& vgtid, const std::string& keyspace);

/// Whether the shards' key ranges leave no gap and do not overlap.
bool covers_keyspace(const Vgtid& vgtid);
/// Whether its shards hold exactly the keys that the named ones do, as after any splits and merges of those.
bool covers_same_keys(const Vgtid& vgtid, std::vector<std::string> shards);
/// Whether the key ranges of two shards overlap.
bool share_keys(const std::string& shard, const std::string& other);

/// The position in a lane's mark.
struct Bookmark {
  std::string keyspace;
  Vgtid vgtid;
  /// The shard that must be read first, since the sink may have begun on its next transaction or statement.
  std::string leader;
  /// The changes of that transaction which the sink has.
  uint64_t delivered_changes = 0;
  /// When the last transaction read was committed, in seconds since 1970; 0 before the first.
  int64_t time = 0;

  /// Throws a blocked Failure for the position of another kind of source.
  static Bookmark decode(std::string_view text);
  [[nodiscard]] std::string encode() const;
};

}  // namespace millrace::vitess
