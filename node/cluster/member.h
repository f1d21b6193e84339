#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "node/store/records.h"

namespace millrace {

/// What a node tells the others of itself, for as long as its lease lasts.
struct Member {
  std::string id;
  std::string url;
  std::string version;
  /// Random for each process.
  std::string instance;
  /// Names the machine's boot and the state folder, which only one live process can hold.
  std::string seat;
  /// A salted, slow digest of the API token.
  std::string token_check;
  int64_t lease_seconds = 0;
  size_t cores = 1;
  /// How many units it can run.
  size_t capacity = 0;
  bool draining = false;
  /// The jobs that it cannot run, each with the reason or with none.
  std::map<std::string, std::string> refused;

  bool operator==(const Member&) const = default;

  [[nodiscard]] std::string encode() const;
  static Member decode(const StoredRecord& stored);
};

}  // namespace millrace
