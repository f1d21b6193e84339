#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "codecs/vstream/requests.h"
#include "connectors/vitess/schema/selection.h"
#include "model/credentials.h"
#include "transforms/hidden_keys.h"

namespace millrace::vitess {

/// A vtgate's gRPC port, and how to talk to it.
struct Endpoint {
  /// "host:port"
  std::string address;
  std::string username;
  Password password;
  TlsSettings tls;
  std::vector<std::pair<std::string, std::string>> headers;
  /// Empty for no pings.
  std::optional<std::chrono::milliseconds> keepalive;
  int largest_message = 0;
};

enum class Start : uint8_t { initial, snapshot_only, latest, specific };

struct Config {
  Endpoint endpoint;
  std::string keyspace;
  /// Empty for all.
  std::vector<std::string> shards;
  /// It is one part of a spread job, and has one shard.
  bool is_part = false;
  TabletType tablet_type = TabletType::primary;
  Selection selection;
  /// Where Gravitino lists its catalogs. May be empty.
  std::string metalake_url;
  Start start = Start::latest;
  Vgtid start_at;
  /// How many shards a table is copied from at once.
  size_t copiers = 4;
  bool bounded = false;
  bool stop_on_reshard = false;
  bool accept_unlogged_cascades = false;
  /// For each lane, whether its sink is a MySQL server.
  std::vector<bool> feeds_mysql;
  HiddenKeys hidden_keys;
};

}  // namespace millrace::vitess
