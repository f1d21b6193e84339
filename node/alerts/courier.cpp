#include "node/alerts/courier.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/failure.h"
#include "model/log.h"
#include "node/alerts/transport.h"

namespace millrace {

void Courier::offer(std::vector<Notice> owed, int64_t now, const std::stop_token& stop) {
  owed_at_ = owed.empty() ? std::nullopt : std::optional(owed_at_.value_or(now));
  if (!owed_at_ || now < std::max(*owed_at_ + times_.gather_for, not_before_)) return;
  std::ranges::stable_sort(owed, std::greater(), &Notice::firing);
  sending_ = std::async(std::launch::async, send_notices, std::cref(*contact_), std::move(owed), node_, stop);
}

std::optional<bool> Courier::outcome(int64_t now) {
  constexpr int most_doublings = 8;
  if (!busy() || sending_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return std::nullopt;
  try {
    sending_.get();
    owed_at_.reset();
    failures_ = 0;
    not_before_ = now + times_.spacing;
    return true;
  } catch (const std::exception&) {
    const int64_t seconds = int64_t{1} << std::min(failures_++, most_doublings);
    not_before_ = now + seconds * 1000;
    log_warning(fmt::format("cannot alert {}: {}; trying again in {} s", name(), Failure::current().cause(), seconds));
    return false;
  }
}

}  // namespace millrace
