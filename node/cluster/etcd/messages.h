#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// The few messages of etcd's v3 API that a cluster uses, as protobuf bytes. Readers throw a transient Failure.

namespace millrace::etcd {

struct KeyValue {
  std::string key;
  std::string value;
  int64_t created = 0;
  /// In an Event, that of the deletion too.
  int64_t modified = 0;
  int64_t lease = 0;
};

struct Condition {
  std::string bytes;
};

struct Operation {
  std::string bytes;
};

/// 0 for a key that does not exist.
Condition modified_at(std::string_view key, int64_t revision);
Condition leased_to(std::string_view key, int64_t lease);
/// No key under `prefix` has been created after `revision`.
Condition none_created_after(std::string_view prefix, int64_t revision);

Operation get(std::string_view key);
Operation get_prefix(std::string_view prefix);
Operation put(std::string_view key, std::string_view value, int64_t lease = 0);
Operation erase(std::string_view key);
Operation erase_prefix(std::string_view prefix);

struct Transaction {
  /// Of each list. etcd's default limit is 128.
  static constexpr size_t most_operations = 120;

  std::vector<Condition> conditions;
  std::vector<Operation> then;
  std::vector<Operation> otherwise;

  [[nodiscard]] std::string request() const;
  /// As a step of another transaction.
  [[nodiscard]] Operation nested() const;
};

struct Outcome {
  bool succeeded = false;
  int64_t revision = 0;
  /// What its own `get` operations found, one after another.
  std::vector<KeyValue> found;
};

Outcome read_outcome(std::string_view response);

struct Lease {
  int64_t id = 0;
  /// 0 once it has run out.
  int64_t seconds = 0;
};

/// Serves to grant, with the seconds, and to renew or revoke, with the id.
std::string lease_request(int64_t number);
Lease read_lease(std::string_view response);

std::string login_request(std::string_view username, std::string_view password);
std::string read_token(std::string_view response);

struct Event {
  KeyValue entry;
  bool erased = false;
};

struct WatchReply {
  /// The server has ended the watch, as after a compaction.
  bool cancelled = false;
  std::vector<Event> events;
};

std::string watch_request(std::string_view prefix, int64_t first_revision);
WatchReply read_watch_reply(std::string_view response);

}  // namespace millrace::etcd
