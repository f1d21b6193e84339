#include "connectors/kafka/stamping_mapper.h"

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>
#include <utility>

#include "connectors/kafka/mapped_records.h"

namespace millrace {
namespace {

bool keeps_key(const Change& update) {
  const auto stays = [&](uint32_t column) { return same_value(update.before[column], update.after[column]); };
  return update.before != nullptr && !update.table->key.empty() && std::ranges::all_of(update.table->key, stays);
}

/// Walks a batch's changes and transactions beside its records.
class Flagger {
 public:
  explicit Flagger(Batch& batch) : batch_(batch), changes_(batch.decoded.changes), transactions_(batch.transactions) {}

  void add(size_t frame_at, uint64_t ordinal) {
    const bool new_transaction = enter_transaction_of(ordinal);
    if (last_at_) {
      flags_.ends_transaction = new_transaction;
      flags_.continued = ordinal == ordinal_ && is_lone_update();
      flags_.moves_row = flags_.continued && keeps_key(changes_[0]);
      store();
    }
    while (changes_.size() > 1 && changes_.front().ordinal < ordinal) changes_ = changes_.subspan(1);
    const Change& change = changes_.front();
    flags_ = {.copied = change.operation == Operation::read, .skips_foreign_keys = change.skips_foreign_keys};
    batch_.encoded.data()[frame_at + offsetof(RecordFrame, is_statement)] =
        static_cast<char>(change.statement != nullptr);
    last_at_ = frame_at;
    ordinal_ = ordinal;
  }

  void finish() {
    if (!last_at_) return;
    flags_.ends_transaction = batch_.progress.between_transactions || transactions_.size() > 1;
    store();
  }

 private:
  bool enter_transaction_of(uint64_t ordinal) {
    const size_t before = transactions_.size();
    while (transactions_.size() > 1 && transactions_[1].first_ordinal <= ordinal) {
      transactions_ = transactions_.subspan(1);
    }
    return transactions_.size() < before;
  }

  [[nodiscard]] bool is_lone_update() const {
    return changes_[0].operation == Operation::update && (changes_.size() == 1 || changes_[1].ordinal != ordinal_);
  }

  void store() {
    std::memcpy(batch_.encoded.data() + *last_at_ + offsetof(RecordFrame, flags), &flags_, sizeof flags_);
  }

  Batch& batch_;
  std::span<const Change> changes_;
  std::span<const LoggedTransaction> transactions_;
  std::optional<size_t> last_at_;
  uint64_t ordinal_ = 0;
  StampFlags flags_;
};

class StampingMapper final : public Mapper {
 public:
  explicit StampingMapper(std::unique_ptr<Mapper> mapper) : mapper_(std::move(mapper)) {}

  void map(Batch& batch) override {
    mapper_->map(batch);
    if (batch.decoded.changes.empty()) return;
    Flagger flagger(batch);
    for (MappedBytes rest(batch.encoded.view()); !rest.empty();) {
      const size_t frame_at = batch.encoded.size() - rest.size();
      flagger.add(frame_at, rest.take_record().frame.ordinal);
    }
    flagger.finish();
  }

 private:
  std::unique_ptr<Mapper> mapper_;
};

}  // namespace

std::unique_ptr<Mapper> with_stamp_flags(std::unique_ptr<Mapper> mapper) {
  return std::make_unique<StampingMapper>(std::move(mapper));
}

}  // namespace millrace
