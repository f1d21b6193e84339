// Takes the place of model/buffer.cpp. There, spare room hides a write past what was reserved; here AddressSanitizer
// sees it.

#include <sanitizer/allocator_interface.h>
#include <sanitizer/asan_interface.h>

#include "model/buffer.h"

namespace millrace {

void Buffer::grow(size_t count) {
  capacity_ = size_ + count + 1;
  const size_t usable = capacity_ + simd_padding;
  if (!data_ || usable > __sanitizer_get_allocated_size(data_.get())) {
    auto data = std::make_unique_for_overwrite<char[]>(usable * 2);
    view().copy(data.get(), size_);
    data_ = std::move(data);
    __asan_poison_memory_region(data_.get(), usable * 2);
  }
  __asan_unpoison_memory_region(data_.get(), usable);
}

void Arena::clear() {
  blocks_.clear();
  blocks_in_use_ = 0;
  next_ = limit_ = nullptr;
}

size_t Arena::capacity() const {
  size_t total = 0;
  for (const Buffer& block : blocks_) total += block.capacity();
  return total;
}

void Arena::open_block(size_t bytes) {
  next_ = blocks_.emplace_back().reserve(bytes);
  limit_ = next_ + bytes;
}

}  // namespace millrace
