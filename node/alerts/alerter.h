#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "node/alerts/alert_records.h"
#include "node/alerts/courier.h"
#include "node/node_parts.h"

namespace millrace {

class Scrape;

/// Raises and resolves the alerts of the jobs that this node watches, and tells their contacts. Thread-safe.
class Alerter {
 public:
  explicit Alerter(const NodeParts& node);

  [[nodiscard]] const AlertSettings& settings() const { return settings_; }
  /// An array, of the jobs that this node watches.
  [[nodiscard]] Json firing() const;
  void add_metrics(Scrape& scrape) const;

 private:
  struct Watched {
    JobRecord job;
    StoredAlerts stored;
    /// Why it could last not be examined, which is logged once.
    std::string complaint;
    bool loaded = false;
    /// The records lack a change.
    bool unsaved = false;
    /// It is kept only until its contacts have heard that its alerts have ended.
    bool deleted = false;
  };
  struct Round {
    Courier courier;
    /// What is on its way, with the ids of the jobs.
    std::vector<std::pair<std::string, Notice>> carried;
    uint64_t sent = 0;
    uint64_t failed = 0;
  };

  std::chrono::milliseconds tick(const std::stop_token& stop);
  void follow_jobs();
  void examine(Watched& watched);
  /// Calls `use` unless the records have already failed in this tick, since each such call takes seconds.
  template <typename Use>
  bool with_records(Use use);
  void observe(Watched& watched, const Signs& signs);
  void save_all();
  void collect(Round& round);
  void dispatch(Round& round, const std::stop_token& stop);

  NodeParts node_;
  AlertSettings settings_;
  /// Held by the thread while it changes what the public calls read.
  mutable std::mutex mutex_;
  /// By the job's id.
  std::map<std::string, Watched> watched_;
  std::string last_examined_;
  std::chrono::steady_clock::time_point next_look_;
  bool records_are_away_ = false;
  std::vector<Round> rounds_;
  std::jthread thread_;
};

}  // namespace millrace
