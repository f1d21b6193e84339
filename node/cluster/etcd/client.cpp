#include "node/cluster/etcd/client.h"

#include <fmt/core.h>
#include <grpc/status.h>

#include <climits>
#include <random>
#include <thread>
#include <utility>

#include "connectors/grpc_channel.h"
#include "model/failure.h"

namespace millrace::etcd {
namespace {

using namespace std::chrono_literals;

constexpr auto attempt_patience = 1500ms;
/// Outlasts an election in etcd.
constexpr auto request_patience = 4000ms;

struct Reply {
  GrpcStatus status;
  std::string message;

  [[nodiscard]] bool ok() const { return status.code == GRPC_STATUS_OK; }
  [[nodiscard]] bool says(std::string_view words) const { return status.text.find(words) != std::string::npos; }
  [[nodiscard]] bool wants_login() const {
    return status.code == GRPC_STATUS_UNAUTHENTICATED || says("user name is empty") || says("auth store is old") ||
           says("invalid auth token");
  }
};

/// Empty if another attempt may succeed.
std::string_view remedy_for_refusal(const Reply& reply) {
  if (reply.says("authentication failed") || reply.says("user name is empty")) {
    return "set etcd.username and etcd.password to those of a user of etcd";
  }
  if (reply.says("permission denied")) return "let etcd.username read and write the keys under etcd.prefix";
  if (reply.says("space exceeded")) return "compact and defragment etcd, and then disarm its alarm";
  if (reply.says("too large") || reply.says("larger than max")) return "raise etcd's --max-request-bytes";
  if (reply.status.code == GRPC_STATUS_INVALID_ARGUMENT || reply.status.code == GRPC_STATUS_UNIMPLEMENTED) {
    return "check that etcd.endpoints names etcd 3.4 or later, with its default limits or higher ones";
  }
  return {};
}

}  // namespace

/// One connection and its login.
class Client::Link {
 public:
  Link(const Access& access, std::string address)
      : access_(&access),
        address_(std::move(address)),
        channel_(address_, access.tls, INT_MAX, std::nullopt, stop_.get_token()) {}

  [[nodiscard]] const std::string& address() const { return address_; }
  void cancel_calls() { stop_.request_stop(); }

  [[nodiscard]] std::unique_ptr<GrpcCall> call(const std::string& method, const std::string& request,
                                               const std::string& token) const {
    // A member that has lost its leader then refuses at once and ends its watches.
    GrpcChannel::Headers headers{{"hasleader", "true"}};
    if (!token.empty()) headers.emplace_back("token", token);
    return channel_.call("/etcdserverpb." + method, request, headers);
  }

  /// Logs in first if it has not, or if its token has expired.
  Reply exchange(const std::string& method, const std::string& request, Duration patience) {
    if (const std::string known = token(); !known.empty() || access_->username.empty()) {
      Reply reply = send(method, request, known, patience);
      if (!reply.wants_login() || access_->username.empty()) return reply;
    }
    Reply login = send("Auth/Authenticate", login_request(access_->username, access_->password.reveal()), {}, patience);
    // Nodes must be given their login before etcd is told to ask for one.
    if (login.says("authentication is not enabled")) return send(method, request, {}, patience);
    if (!login.ok()) return login;
    {
      const std::scoped_lock lock(mutex_);
      token_ = read_token(login.message);
    }
    return send(method, request, token(), patience);
  }

  [[nodiscard]] std::string token() const {
    const std::scoped_lock lock(mutex_);
    return token_;
  }

 private:
  [[nodiscard]] Reply send(const std::string& method, const std::string& request, const std::string& token,
                           Duration patience) const {
    const std::unique_ptr<GrpcCall> sent = call(method, request, token);
    const GrpcCall::Step step = sent->next(patience);
    if (step == GrpcCall::Step::message) return {.message = std::string(sent->message())};
    if (step == GrpcCall::Step::end && sent->status().code != GRPC_STATUS_OK) return {.status = sent->status()};
    return {.status = {GRPC_STATUS_DEADLINE_EXCEEDED, "no reply in time"}};
  }

  const Access* access_;
  std::string address_;
  std::stop_source stop_;
  GrpcChannel channel_;
  mutable std::mutex mutex_;
  std::string token_;
};

Client::Client(Access access) : access_(std::move(access)), next_endpoint_(std::random_device()()) {}

Outcome Client::transact(const Transaction& transaction, int slowness) {
  const std::optional<std::string> response =
      ask("KV/Txn", transaction.request(), attempt_patience * slowness, away() ? 0ms : request_patience);
  if (!response) throw Failure(Fault::transient, "a lease in etcd has run out", "try again");
  return read_outcome(*response);
}

Lease Client::grant(std::chrono::seconds length) {
  return read_lease(
      ask("Lease/LeaseGrant", lease_request(length.count()), attempt_patience, away() ? 0ms : request_patience)
          .value_or(""));
}

Lease Client::renew(int64_t lease, Duration patience) {
  return read_lease(ask("Lease/LeaseKeepAlive", lease_request(lease), patience, 0ms).value_or(""));
}

void Client::revoke(int64_t lease) {
  ask("Lease/LeaseRevoke", lease_request(lease), attempt_patience, away() ? 0ms : request_patience);
}

void Client::watch(const std::string& prefix, int64_t first_revision, const std::stop_token& stop,
                   const std::function<void(std::vector<Event>)>& on_events) {
  // A connection that has gone dead fails the next renewal of the lease, which cancels this call too.
  const std::shared_ptr<Link> link = current_link();
  const std::unique_ptr<GrpcCall> call =
      link->call("Watch/Watch", watch_request(prefix, first_revision), link->token());
  while (!stop.stop_requested()) {
    const GrpcCall::Step step = call->next(1s);
    if (step == GrpcCall::Step::end) return;
    if (step == GrpcCall::Step::nothing_yet) continue;
    WatchReply reply = read_watch_reply(call->message());
    if (reply.cancelled) return;
    on_events(std::move(reply.events));
  }
}

bool Client::away() const {
  const std::scoped_lock lock(mutex_);
  return failing_since_ && Clock::now() - *failing_since_ > request_patience;
}

void Client::close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  if (link_) link_->cancel_calls();
}

std::optional<std::string> Client::ask(const std::string& method, const std::string& request, Duration each,
                                       Duration total) {
  const Clock::time_point deadline = Clock::now() + total;
  for (size_t attempts = 1;; ++attempts) {
    const std::shared_ptr<Link> link = current_link();
    Reply reply = link->exchange(method, request, each);
    if (reply.ok() || reply.says("lease not found")) {
      note_reply();
      return reply.ok() ? std::optional(std::move(reply.message)) : std::nullopt;
    }
    if (const std::string_view remedy = remedy_for_refusal(reply); !remedy.empty()) {
      throw Failure(Fault::environment, fmt::format("etcd at {} refuses: {}", link->address(), reply.status.text),
                    std::string(remedy));
    }
    abandon(link);
    if (Clock::now() >= deadline) {
      throw Failure(Fault::transient, fmt::format("etcd at {} does not answer: {}", link->address(), reply.status.text),
                    "check that most members of etcd run, and etcd.endpoints and etcd.tls; then try again");
    }
    if (attempts % access_.endpoints.size() == 0) std::this_thread::sleep_for(200ms);
  }
}

std::shared_ptr<Client::Link> Client::current_link() {
  const std::scoped_lock lock(mutex_);
  if (closed_) throw Failure(Fault::transient, "this node is stopping", "ask another");
  if (!link_) link_ = std::make_shared<Link>(access_, access_.endpoints[next_endpoint_++ % access_.endpoints.size()]);
  return link_;
}

void Client::abandon(const std::shared_ptr<Link>& link) {
  const std::scoped_lock lock(mutex_);
  if (link_ != link) return;
  link_.reset();
  link->cancel_calls();
  if (!failing_since_) failing_since_ = Clock::now();
}

void Client::note_reply() {
  const std::scoped_lock lock(mutex_);
  failing_since_.reset();
}

}  // namespace millrace::etcd
