#include "node/alerts/courier.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "model/failure.h"
#include "model/log.h"
#include "node/alerts/transport.h"
#include "node/errand.h"

namespace millrace {

void Courier::offer(std::vector<Notice> owed, int64_t now, const std::stop_token& stop) {
  constexpr int64_t most_gatherings = 6;
  if (owed_ == 0) first_owed_at_ = now;
  if (owed.size() > std::exchange(owed_, owed.size())) last_owed_at_ = now;
  const int64_t gathered_at =
      std::min(last_owed_at_ + times_.gather_for, first_owed_at_ + most_gatherings * times_.gather_for);
  if (owed.empty() || now < std::max(gathered_at, not_before_)) return;
  std::ranges::stable_sort(owed, std::greater(), &Notice::firing);
  sending_ = std::async(std::launch::async, send_notices, std::cref(*contact_), std::move(owed), node_, stop);
}

std::optional<bool> Courier::outcome(int64_t now) {
  constexpr int most_doublings = 8;
  if (!busy() || !is_done(sending_)) return std::nullopt;
  try {
    sending_.get();
    owed_ = 0;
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
