#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "model/batch.h"
#include "state/lull.h"

namespace millrace {

using BatchPtr = std::shared_ptr<Batch>;

/// Bounds a lane's memory. The reader borrows empty batches and pays for them once they are filled; the sink hands
/// them back, and the credit with them, when it has written them. Thread-safe.
class Credit {
 public:
  /// Starts with one batch's worth, until `open`. A `row_limit` of 0 is none. A batch costs `inflation` times its
  /// weight.
  Credit(size_t limit, size_t batch_bytes, uint64_t row_limit = 0, size_t inflation = 1);

  /// The weight at which a batch must be full for the limits to hold.
  [[nodiscard]] size_t batch_bytes() const { return batch_bytes_ / inflation_; }

  /// Waits until less than the limit is in flight, so that an oversized batch is followed by nothing. Null once closed.
  BatchPtr borrow();
  void charge(const Batch& batch);
  void give_back(BatchPtr batch);

  void open();
  void close();
  [[nodiscard]] size_t in_flight() const;

 private:
  [[nodiscard]] size_t cost_of(const Batch& batch) const;
  /// Not counted without a limit.
  [[nodiscard]] uint64_t rows_of(const Batch& batch) const {
    return rows_before_waiting_ == UINT64_MAX ? 0 : batch.change_count();
  }

  const size_t limit_;
  const size_t batch_bytes_;
  const size_t inflation_;
  /// Half of the row limit. The other half is room for the next batch.
  const uint64_t rows_before_waiting_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  size_t in_flight_ = 0;
  uint64_t rows_in_flight_ = 0;
  uint64_t next_sequence_ = 0;
  bool open_ = false;
  bool closed_ = false;
  /// Reused newest first, while their memory is still in the processor's cache.
  std::vector<BatchPtr> spare_;
  Lull lull_;
};

}  // namespace millrace
