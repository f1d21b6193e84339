#pragma once

#include <cstdint>
#include <future>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "node/alerts/alert_options.h"

namespace millrace {

/// Decides when one contact gets a message, and sends it on a thread of its own, so that a dead one delays no other.
class Courier {
 public:
  /// `contact` must outlive it.
  Courier(const Contact& contact, const AlertTimes& times, std::string node)
      : contact_(&contact), times_(times), node_(std::move(node)) {}

  [[nodiscard]] const std::string& name() const { return contact_->name; }
  [[nodiscard]] bool busy() const { return sending_.valid(); }
  /// Sends all that the contact is `owed` if the time has come. Not while it is busy.
  void offer(std::vector<Notice> owed, int64_t now, const std::stop_token& stop);
  /// Whether the message has been taken; empty unless it has just ended.
  std::optional<bool> outcome(int64_t now);

 private:
  const Contact* contact_;
  AlertTimes times_;
  std::string node_;
  /// How many notices were last owed, since when any have been, and when more last came.
  size_t owed_ = 0;
  int64_t first_owed_at_ = 0;
  int64_t last_owed_at_ = 0;
  int64_t not_before_ = 0;
  int failures_ = 0;
  std::future<void> sending_;
};

}  // namespace millrace
