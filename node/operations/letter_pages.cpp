#include "node/operations/letter_pages.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "model/random_id.h"
#include "node/http/message.h"
#include "state/letter_format.h"

namespace millrace {
namespace {

class Page {
 public:
  explicit Page(uint64_t limit) : room_(limit) {}

  [[nodiscard]] bool is_full() const { return room_ == 0 || items_.size() >= LetterPages::large_page_bytes; }

  void add(std::string_view letter) {
    // Refuses a letter that is damaged or too new.
    headline_of_letter(letter);
    items_.append(items_.empty() ? "" : ",").append(letter);
    --room_;
  }

  [[nodiscard]] std::string json(uint64_t total, const std::string& next = {}) const {
    return fmt::format("{{\"items\":[{}],\"total\":{},\"next\":{}}}\n", items_, total,
                       next.empty() ? "null" : '"' + next + '"');
  }

 private:
  uint64_t room_;
  std::string items_;
};

}  // namespace

std::string LetterPages::page(const LetterSource& source, uint64_t offset, uint64_t limit) {
  Page page(limit);
  uint64_t total = 0;
  source([&](std::string_view letter) {
    if (total++ >= offset && !page.is_full()) page.add(letter);
  });
  return page.json(total);
}

std::string LetterPages::first_page(const LetterSource& source, uint64_t limit, const std::filesystem::path& folder) {
  constexpr size_t worth_a_write = size_t{256} << 10;
  Copy copy{File::temporary(folder)};
  std::string unwritten;
  source([&](std::string_view letter) {
    ++copy.total;
    unwritten.append(fmt::format("{:016x}", letter.size())).append(letter);
    if (unwritten.size() >= worth_a_write) copy.file.write(std::exchange(unwritten, {}));
  });
  copy.file.write(unwritten);
  copy.file.seek(0);
  return page_of(std::move(copy), limit);
}

std::string LetterPages::next_page(const std::string& cursor, uint64_t limit) {
  std::unique_lock lock(mutex_);
  auto held = copies_.extract(cursor);
  lock.unlock();
  if (held.empty()) throw HttpRefusal(404, "that listing of dead letters has lapsed", "list them again from the start");
  return page_of(std::move(held.mapped()), limit);
}

void LetterPages::drop_idle(std::chrono::minutes idle) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(copies_, [&](const auto& each) { return std::chrono::steady_clock::now() - each.second.used > idle; });
}

std::string LetterPages::page_of(Copy copy, uint64_t limit) {
  constexpr size_t size_digits = 16;
  Page page(limit);
  for (std::string text; copy.place < copy.total && !page.is_full(); ++copy.place) {
    text.resize(size_digits);
    copy.file.read(text.data(), text.size());
    text.resize(std::stoull(text, nullptr, 16));
    copy.file.read(text.data(), text.size());
    page.add(text);
  }
  const uint64_t total = copy.total;
  if (copy.place == total) return page.json(total);

  const std::string cursor = random_id(8);
  copy.used = std::chrono::steady_clock::now();
  const std::scoped_lock lock(mutex_);
  if (copies_.size() == most_copies)
    copies_.erase(std::ranges::min_element(copies_, {}, [](const auto& each) { return each.second.used; }));
  copies_.emplace(cursor, std::move(copy));
  return page.json(total, cursor);
}

}  // namespace millrace
