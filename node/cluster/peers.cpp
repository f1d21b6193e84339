#include "node/cluster/peers.h"

#include <fmt/core.h>

#include "model/log.h"
#include "node/errand.h"

namespace millrace {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto answer_patience = 2000ms;

bool answers(const NodeClient& client) {
  try {
    // A proxy answers for a node that does not, but with an error.
    return client.send({.method = "GET", .target = "/api/v1/session"}, answer_patience).status == 200;
  } catch (const Failure&) {
    return false;
  }
}

}  // namespace

HttpResponse Peers::forward(const Member& node, HttpRequest request, int64_t revision) {
  request.headers[std::string(forwarded)] = std::to_string(revision);
  return send(node, request, 0ms);
}

std::vector<HttpResponse> Peers::ask_all(const std::vector<const Member*>& nodes, HttpRequest request, int64_t revision,
                                         const std::function<void()>& meanwhile) {
  request.headers[std::string(forwarded)] = std::to_string(revision);
  std::vector<std::future<HttpResponse>> calls;
  calls.reserve(nodes.size());
  for (const Member* node : nodes)
    calls.push_back(std::async(std::launch::async, [&, node] { return send(*node, request, answer_patience); }));
  meanwhile();
  std::vector<HttpResponse> replies;
  for (std::future<HttpResponse>& call : calls) {
    try {
      replies.push_back(call.get());
    } catch (const Failure&) {
      continue;
    }
  }
  return replies;
}

std::optional<Failure> Peers::silence_of(const Member& node) const {
  const std::scoped_lock lock(mutex_);
  const auto found = silent_.find(node.id);
  if (found == silent_.end() || found->second.instance != node.instance) return std::nullopt;
  return found->second.failure;
}

void Peers::tend(const ClusterView& view) {
  const std::scoped_lock lock(mutex_);
  for (auto each = silent_.begin(); each != silent_.end();) {
    Silence& silence = each->second;
    const Member* node = view.member(each->first);
    const bool is_over = node == nullptr || node->instance != silence.instance ||
                         (silence.ping.valid() && is_done(silence.ping) && silence.ping.get());
    if (!is_over && !silence.ping.valid()) {
      silence.ping = start_errand([client = client_of(*node)] { return answers(client); });
    }
    each = is_over ? silent_.erase(each) : std::next(each);
  }
}

HttpResponse Peers::send(const Member& node, const HttpRequest& request, std::chrono::milliseconds patience) {
  if (const std::optional<Failure> silence = silence_of(node)) throw Failure(*silence);
  const NodeClient client = client_of(node);
  Clock::time_point last_sign_of_life = Clock::now();
  const auto is_alive = [&] {
    if (patience > 0ms || Clock::now() - last_sign_of_life < 900ms) return true;
    const bool alive = answers(client);
    last_sign_of_life = Clock::now();
    return alive;
  };
  try {
    return client.send(request, patience, is_alive);
  } catch (const Failure& failure) {
    const Failure named(Fault::transient, fmt::format("node {}: {}", node.id, failure.cause()),
                        "try again in a few seconds; if it runs, check its advertise, and tls.ca_file here");
    const std::scoped_lock lock(mutex_);
    if (silent_.insert_or_assign(node.id, Silence{node.instance, named}).second) log_warning(named.cause());
    throw Failure(named);
  }
}

}  // namespace millrace
