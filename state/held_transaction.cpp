#include "state/held_transaction.h"

#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "model/failure.h"

namespace millrace {
namespace {

using RunBytes = std::array<char, sizeof(HeldRun)>;

}  // namespace

void HeldTransaction::add(const HeldRun& run, std::string_view bytes) {
  memory_.append({std::bit_cast<RunBytes>(run).data(), sizeof run});
  if (memory_.size() + bytes.size() <= spill_->bytes) {
    memory_.append(bytes);
  } else {
    spill().write(bytes);
    spilled_ += bytes.size();
  }
  extent_ = {spilled_ + memory_.size(), extent_.changes + run.count, extent_.weight + run.weight};
}

void HeldTransaction::keep(const std::shared_ptr<const void>& decoders) {
  if (decoders_.empty() || decoders_.back() != decoders) decoders_.push_back(decoders);
}

void HeldTransaction::roll_back_to(const std::string& name) {
  const auto savepoint = savepoints_.find(name);
  if (savepoint == savepoints_.end()) {
    throw Failure(Fault::blocked, "the transaction rolls back to a savepoint that the binlog does not show",
                  "give up this transaction with `millrace state set`");
  }
  extent_ = savepoint->second;
  if (file_ && extent_.bytes < spilled_) {
    spilled_ = extent_.bytes;
    file_->seek(spilled_);
  }
  memory_.truncate(extent_.bytes - spilled_);
}

void HeldTransaction::park() {
  constexpr size_t cheaper_than_a_file = size_t{16} << 10;
  if (memory_.size() > cheaper_than_a_file) spill();
  Buffer fitted;
  fitted.append(memory_.view());
  memory_ = std::move(fitted);
}

File& HeldTransaction::spill() {
  File& file = file_ ? *file_ : file_.emplace(File::temporary(spill_->folder));
  file.write(memory_.view());
  spilled_ += memory_.size();
  memory_.clear();
  return file;
}

HeldRun HeldTransaction::take(Buffer& bytes) {
  if (file_ && taken_ == 0) file_->seek(0);
  RunBytes header;
  read(header.data(), header.size());
  const auto run = std::bit_cast<HeldRun>(header);
  char* const room = bytes.reserve(run.size);
  read(room, run.size);
  bytes.commit(room + run.size);
  return run;
}

void HeldTransaction::read(char* into, size_t count) {
  // No run lies partly in the file and partly in memory.
  if (!file_ || taken_ >= spilled_) {
    std::memcpy(into, memory_.data() + (taken_ - spilled_), count);
  } else if (file_->read(into, count) != count) {
    throw Failure(Fault::environment, file_->path().string() + " was cut short", "run the job again");
  }
  taken_ += count;
}

void HeldTransaction::clear() {
  file_.reset();
  spilled_ = taken_ = 0;
  constexpr size_t most_kept = size_t{1} << 20;
  if (memory_.capacity() > most_kept) memory_ = {};
  memory_.clear();
  extent_ = {};
  savepoints_.clear();
  decoders_.clear();
}

}  // namespace millrace
