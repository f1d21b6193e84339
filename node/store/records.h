#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace millrace {

struct StoredRecord {
  std::string key;
  std::string value;
  /// Differs after every write of the key, and is never 0.
  int64_t revision = 0;
};

/// Writes that happen together or not at all.
struct RecordChanges {
  struct Expectation {
    std::string key;
    /// 0 for a key that must not exist.
    int64_t revision = 0;
  };
  struct Write {
    std::string key;
    /// None erases the key.
    std::optional<std::string> value;
  };

  std::vector<Expectation> expected;
  std::vector<Write> writes;
  std::vector<std::string> erased_prefixes;
};

/// What a service keeps: in RocksDB for a lone node, in etcd for a cluster. Thread-safe. Calls wait only seconds, and
/// throw a transient Failure while etcd is away.
class Records {
 public:
  /// Of one value, which suits etcd's default limit.
  static constexpr size_t most_value_bytes = size_t{1} << 20;

  virtual ~Records() = default;

  [[nodiscard]] virtual std::optional<StoredRecord> get(const std::string& key) const = 0;
  /// In the order of their keys.
  [[nodiscard]] virtual std::vector<StoredRecord> list(const std::string& prefix) const = 0;
  /// Durable on return. False, with nothing changed, if an expectation does not hold.
  virtual bool commit(const RecordChanges& changes) = 0;
};

}  // namespace millrace
