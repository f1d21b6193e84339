#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "model/credentials.h"
#include "node/cluster/etcd/messages.h"

namespace millrace {
struct GrpcStatus;
}

namespace millrace::etcd {

/// How to reach etcd.
struct Access {
  /// Each "host:port".
  std::vector<std::string> endpoints;
  TlsSettings tls;
  std::string username;
  Password password;
};

/// Talks to one endpoint at a time, and goes on to the next when that fails. Thread-safe.
///
/// A request is sent again until it is answered or a few seconds have passed, so each must be harmless to repeat. Then
/// it throws a transient Failure. A refusal that no repeat would mend is an environment Failure.
class Client {
 public:
  using Duration = std::chrono::milliseconds;

  explicit Client(Access access);

  /// `slowness` stretches every wait, for a large reply.
  Outcome transact(const Transaction& transaction, int slowness = 1);
  /// etcd may give a longer one.
  Lease grant(std::chrono::seconds length);
  /// Tries once.
  Lease renew(int64_t lease, Duration patience);
  void revoke(int64_t lease);
  /// Hands on the changes under `prefix` from that revision. Returns when `stop` is requested or the watch breaks.
  void watch(const std::string& prefix, int64_t first_revision, const std::stop_token& stop,
             const std::function<void(std::vector<Event>)>& on_events);

  /// Nothing has been answered for some seconds.
  [[nodiscard]] bool away() const;
  /// Ends every call, now and later.
  void close();

 private:
  using Clock = std::chrono::steady_clock;
  class Link;

  /// Empty if the lease that the request names is gone.
  std::optional<std::string> ask(const std::string& method, const std::string& request, Duration each, Duration total);
  std::shared_ptr<Link> current_link();
  void abandon(const std::shared_ptr<Link>& link);
  void note_reply();

  Access access_;
  mutable std::mutex mutex_;
  std::shared_ptr<Link> link_;
  size_t next_endpoint_;
  std::optional<Clock::time_point> failing_since_;
  bool closed_ = false;
};

}  // namespace millrace::etcd
