#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <thread>

#include "node/cluster/alarm_clock.h"
#include "node/cluster/mirror.h"
#include "node/cluster/peers.h"

namespace millrace {

/// Finds the jobs whose servers this node cannot reach though another can. A job that is stuck for any other reason,
/// such as a long DDL statement or a server that is down for all, stays where it is. Thread-safe.
class ReachWatch {
 public:
  static constexpr std::string_view route = "/api/v1/reach";

  /// The pointers must outlive it.
  struct Setting {
    std::string node;
    /// For a server to answer.
    std::chrono::seconds patience;
    const JobHost* host;
    const Definitions* definitions;
    const ClusterMirror* mirror;
    Peers* peers;
    std::function<void()> on_change;
  };

  explicit ReachWatch(Setting setting);

  /// Each with the reason.
  [[nodiscard]] std::map<std::string, std::string> cut_off() const;
  /// Jobs to look into besides the host's.
  void suspect(std::set<std::string> jobs);
  /// Answers another node's call of `route`.
  [[nodiscard]] HttpResponse answer(const HttpRequest& request) const;
  void stop() { thread_.request_stop(); }

 private:
  using Clock = std::chrono::steady_clock;
  using Jobs = std::set<std::string>;
  struct Findings {
    Jobs reached;
    /// With the cause.
    std::map<std::string, std::string> unreached;
  };

  void look();
  [[nodiscard]] Jobs troubled() const;
  [[nodiscard]] Findings probe(const Jobs& jobs) const;
  Jobs reached_by_another(const Jobs& jobs);

  Setting setting_;
  /// When each job is probed next.
  std::map<std::string, Clock::time_point> due_;
  size_t next_peer_ = 0;
  mutable std::mutex mutex_;
  Jobs suspects_;
  std::map<std::string, std::string> cut_off_;
  std::jthread thread_;
};

}  // namespace millrace
