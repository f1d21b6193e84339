#include "state/credit.h"

#include <algorithm>
#include <utility>

namespace millrace {
namespace {

constexpr size_t most_kept_in_a_lull = size_t{256} << 10;

size_t bytes_for_half_of(uint64_t rows, size_t usual) {
  constexpr size_t least_row_weight = sizeof(Change) + 128;
  return rows == 0 ? usual : std::min<uint64_t>(usual, (rows + 1) / 2 * least_row_weight);
}

}  // namespace

Credit::Credit(size_t limit, size_t batch_bytes, uint64_t row_limit, size_t inflation)
    : limit_(limit),
      batch_bytes_(bytes_for_half_of(row_limit, batch_bytes)),
      inflation_(std::min(inflation, batch_bytes_)),
      rows_before_waiting_(row_limit == 0 ? UINT64_MAX : row_limit / 2) {}

/// A small batch may sit in memory that a full one left, so none is counted as tiny.
size_t Credit::cost_of(const Batch& batch) const {
  constexpr size_t smallest_cost = size_t{16} << 10;
  return std::max(batch.weight * inflation_, smallest_cost);
}

BatchPtr Credit::borrow() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] {
    return closed_ || next_sequence_ == 0 || (open_ && in_flight_ < limit_ && rows_in_flight_ <= rows_before_waiting_);
  });
  if (closed_) return nullptr;
  BatchPtr batch;
  if (spare_.empty()) {
    batch = std::make_shared<Batch>();
  } else {
    batch = std::move(spare_.back());
    spare_.pop_back();
  }
  batch->sequence = next_sequence_++;
  return batch;
}

void Credit::charge(const Batch& batch) {
  const std::scoped_lock lock(mutex_);
  in_flight_ += cost_of(batch);
  rows_in_flight_ += rows_of(batch);
}

void Credit::give_back(BatchPtr batch) {
  const size_t cost = cost_of(*batch);
  const uint64_t rows = rows_of(*batch);
  const size_t weight = batch->weight;
  const size_t capacity = batch->capacity();
  batch->clear();
  {
    const std::scoped_lock lock(mutex_);
    in_flight_ -= cost;
    rows_in_flight_ -= rows;
    if (lull_.begins(weight)) spare_.clear();
    const bool reusable = capacity <= (lull_.lasts() ? most_kept_in_a_lull : 4 * batch_bytes_);
    if (reusable && spare_.size() * batch_bytes_ < limit_) spare_.push_back(std::move(batch));
  }
  changed_.notify_one();
}

void Credit::open() {
  const std::scoped_lock lock(mutex_);
  open_ = true;
  changed_.notify_all();
}

void Credit::close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  changed_.notify_all();
}

size_t Credit::in_flight() const {
  const std::scoped_lock lock(mutex_);
  return in_flight_;
}

}  // namespace millrace
