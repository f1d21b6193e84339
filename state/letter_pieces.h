#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

// A letter may be larger than its sink takes, and often is one for that reason. So it is stored in pieces, which count
// from 0. The last ends in a line feed.

namespace millrace {

template <typename Use>
void for_each_piece(std::string letter, Use use) {
  constexpr size_t piece_bytes = size_t{64} << 10;
  letter += '\n';
  for (size_t index = 0; index * piece_bytes < letter.size(); ++index) {
    use(index, std::string_view(letter).substr(index * piece_bytes, piece_bytes));
  }
}

/// Makes letters again of the pieces, and passes over one that lacks any.
class LetterJoiner {
 public:
  explicit LetterJoiner(std::function<void(std::string_view)> use) : use_(std::move(use)) {}

  void add(size_t index, std::string_view piece) {
    if (index == 0) {
      letter_.clear();
      next_ = 0;
    }
    if (index != next_) return;
    ++next_;
    letter_ += piece;
    if (!letter_.ends_with('\n')) return;
    next_ = 0;
    use_(std::string_view(letter_).substr(0, letter_.size() - 1));
  }

 private:
  std::function<void(std::string_view)> use_;
  std::string letter_;
  size_t next_ = 0;
};

}  // namespace millrace
