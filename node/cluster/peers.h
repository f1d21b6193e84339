#pragma once

#include <chrono>
#include <filesystem>
#include <future>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "node/cluster/cluster_view.h"
#include "node/http/client.h"
#include "node/http/router.h"

namespace millrace {

/// Calls the other nodes. One that has failed to answer is not waited for again until it does. Thread-safe.
class Peers {
 public:
  /// Marks a request that another node has passed on, and which goes no further. Its value is a revision of etcd that
  /// the receiver should have acted on before it answers.
  static constexpr std::string_view forwarded = "x-millrace-forwarded";

  Peers(std::string token, std::filesystem::path ca_file) : token_(std::move(token)), ca_file_(std::move(ca_file)) {}

  /// Waits for as long as the node shows that it is alive. Else throws a transient Failure.
  HttpResponse forward(const Member& node, HttpRequest request, int64_t revision);
  /// Asks all at once, and calls `meanwhile`. Gives the replies of those that answer soon.
  std::vector<HttpResponse> ask_all(const std::vector<const Member*>& nodes, HttpRequest request, int64_t revision,
                                    const std::function<void()>& meanwhile);

  /// Why it is taken not to answer, if it is.
  [[nodiscard]] std::optional<Failure> silence_of(const Member& node) const;
  /// Looks whether the silent answer again. Call it often.
  void tend(const ClusterView& view);

 private:
  struct Silence {
    std::string instance;
    Failure failure;
    std::future<bool> ping;
  };

  [[nodiscard]] NodeClient client_of(const Member& node) const { return {node.url, token_, ca_file_}; }
  HttpResponse send(const Member& node, const HttpRequest& request, std::chrono::milliseconds patience);

  std::string token_;
  std::filesystem::path ca_file_;
  mutable std::mutex mutex_;
  /// By id.
  std::map<std::string, Silence> silent_;
};

}  // namespace millrace
