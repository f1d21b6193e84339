#include "state/letter_keeper.h"

#include <fmt/core.h>

#include <ranges>
#include <utility>

#include "model/log.h"
#include "state/letter_format.h"
#include "state/queue_decoder.h"

namespace millrace {
namespace {

std::string placed_cause(const DeadLetter& letter) {
  return letter.position.empty() ? letter.cause : fmt::format("at {}: {}", letter.position, letter.cause);
}

}  // namespace

LetterKeeper::LetterKeeper(const LetterRules& rules, const std::string& lane, Mark& resumed, bool in_sink)
    : keep_rejected_(rules.keep_rejected), has_state_(!rules.folder.empty()), maker_(lane), orders_(resumed.entries) {
  if (has_state_ && !in_sink) file_.emplace(rules.folder, lane, resumed.head);
}

void LetterKeeper::judge(const Batch& batch, const Rejection& rejection) {
  const Failure& failure = rejection.failure;
  const DeadLetter letter = maker_.make(batch, rejection);
  const QueueDecoder* queue = QueueDecoder::of(batch.run_with(rejection.ordinal()));
  const bool bad_record_is_skipped = queue != nullptr && queue->skips_bad_records() && !rejection.change;
  const bool kept_by_rule = (keep_rejected_ || bad_record_is_skipped) && failure.letter() == nullptr;
  EntryChanges used_order = orders_.use(letter);
  if (!has_state_ || (used_order.empty() && !kept_by_rule)) {
    throw Failure(Fault::blocked, placed_cause(letter), failure.remedy()).blaming(letter.ordinal).about(letter);
  }
  add_changes(used_orders_, used_order);
  if (file_) {
    file_->append(encode_letter(letter));
  } else {
    waiting_.push_back({letter.ordinal, encode_letter(letter), std::move(used_order)});
  }
  log(letter);
}

std::vector<std::string> LetterKeeper::take(uint64_t next_ordinal, EntryChanges& entries) {
  const auto is_passed = [&](const Waiting& each) { return each.ordinal < next_ordinal; };
  std::vector<std::string> letters;
  for (Waiting& each : waiting_ | std::views::filter(is_passed)) {
    letters.push_back(std::move(each.letter));
    add_changes(entries, each.used_order);
  }
  std::erase_if(waiting_, is_passed);
  return letters;
}

void LetterKeeper::sync(EntryChanges& entries) {
  if (file_) file_->sync();
  add_changes(entries, std::exchange(used_orders_, {}));
}

void LetterKeeper::log(const DeadLetter& letter) {
  const auto now = std::chrono::steady_clock::now();
  if (last_logged_ && now - *last_logged_ < std::chrono::seconds(10)) {
    ++unlogged_;
    return;
  }
  last_logged_ = now;
  const std::string others = unlogged_ == 0 ? "" : fmt::format(" ({} more since the last such line)", unlogged_);
  unlogged_ = 0;
  log_warning(fmt::format("{}: keeping a dead letter{}: {}", letter.sink, others, placed_cause(letter)));
}

}  // namespace millrace
