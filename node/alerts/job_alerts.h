#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "node/alerts/alert.h"
#include "node/alerts/alert_options.h"

namespace millrace {

/// What is seen of one of a job's conditions.
struct Sign {
  enum class Kind : uint8_t {
    unknown,  ///< Changes nothing.
    well,
    ailing,  ///< Bad if it lasts.
    bad,
    moot,  ///< The rule is off, or a person has stopped the job: well at once.
  };

  Kind kind = Kind::unknown;
  std::string detail;
};

/// By AlertKind.
using Signs = std::array<Sign, alert_kinds.size()>;

/// Which of a job's alerts fire, and what each contact has heard of them. No I/O, no clock. A contact is owed the
/// difference between the two, so that nothing queues up for one that is away.
class JobAlerts {
 public:
  JobAlerts() = default;
  /// From `json`.
  explicit JobAlerts(const Json& stored);

  /// Returns the alerts that have fired or been resolved.
  std::vector<Notice> observe(const std::string& job, const Signs& signs, const AlertTimes& times, int64_t now);
  /// `subscribed` says whether the job names the contact now. Whoever heard of an alert also hears of its end.
  [[nodiscard]] std::vector<Notice> owed(const std::string& job, const std::string& contact, bool subscribed) const;
  void note_told(const std::string& contact, const Notice& notice);

  [[nodiscard]] bool fires(AlertKind kind) const { return alerts_[static_cast<size_t>(kind)].firing; }
  [[nodiscard]] Json firing_json() const;
  /// Newest first.
  [[nodiscard]] Json recent_json() const;
  [[nodiscard]] Json json() const;
  /// Leaves out the details that may quote a row.
  [[nodiscard]] JobAlerts without_causes() const;

 private:
  struct Alert {
    bool firing = false;
    int64_t since_at = 0;
    int64_t resolved_at = 0;
    std::string detail;
    /// How often in a row it has fired again soon after it was resolved.
    int relapses = 0;
    /// The contacts whose last notice said that it fires, with that notice's `since_at`.
    std::map<std::string, int64_t> told;
    // Not stored: after a restart these times begin again.
    std::optional<int64_t> ailing_at;
    std::optional<int64_t> well_at;

    /// Whether it has fired or been resolved.
    bool observe(const Sign& sign, const AlertTimes& times, int64_t now);
  };
  struct Event {
    std::string kind;
    bool firing = true;
    int64_t at = 0;
    std::string detail;
  };

  std::array<Alert, alert_kinds.size()> alerts_;
  std::deque<Event> recent_;
};

}  // namespace millrace
