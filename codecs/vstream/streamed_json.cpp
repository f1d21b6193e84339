#include "codecs/vstream/streamed_json.h"

#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "codecs/binlog/cells.h"
#include "codecs/result/printed_values.h"
#include "codecs/text/json_text.h"
#include "codecs/text/number_text.h"
#include "model/failure.h"

namespace millrace::vitess {
namespace {

struct Member {
  /// Without its escapes.
  size_t key_size;
  /// With the comma that follows it.
  std::string_view text;
};

/// Copies a document to room that is large enough.
class Respeller {
 public:
  Respeller(std::string_view text, char* out, std::vector<Member>& members, Arena& arena)
      : text_(text), out_(out), members_(&members), arena_(&arena) {}

  char* run() {
    copy_value(0);
    if (!text_.empty()) refuse();
    return out_;
  }

 private:
  [[noreturn]] static void refuse() {
    throw Failure(Fault::blocked, "Vitess printed a document that is not JSON", "correct the row on the server");
  }

  char peek() {
    while (!text_.empty() && static_cast<uint8_t>(text_.front()) <= ' ') text_.remove_prefix(1);
    if (text_.empty()) refuse();
    return text_.front();
  }

  void copy(size_t count) {
    out_ = write_text(out_, text_.substr(0, count));
    text_.remove_prefix(count);
  }

  bool copy_if(char wanted) {
    if (peek() != wanted) return false;
    copy(1);
    return true;
  }

  void copy_value(size_t depth) {
    // MySQL allows 100.
    constexpr size_t deepest = 128;
    if (depth > deepest) refuse();
    if (copy_if('{')) {
      copy_members(depth + 1);
    } else if (copy_if('[')) {
      copy_elements(depth + 1);
    } else if (peek() == '"') {
      copy_string();
    } else {
      copy_word();
    }
  }

  /// Returns the size of what it stands for. Only control characters are written with `\u`.
  size_t copy_string() {
    size_t size = 0;
    size_t end = 1;
    for (; end < text_.size() && text_[end] != '"'; ++end, ++size) {
      if (text_[end] == '\\') end += text_.substr(end).starts_with("\\u") ? 5 : 1;
    }
    if (end >= text_.size()) refuse();
    copy(end + 1);
    return size;
  }

  void copy_word() {
    const std::string_view word = text_.substr(0, text_.find_first_of(",]} \t\r\n"));
    if (word.empty()) refuse();
    std::string_view spelled = word;
    std::array<char, number_room> room;
    if (word.front() <= '9' && word.find('e') != std::string_view::npos) {
      spelled = {room.data(), write_document_double(room.data(), parse_double(word))};
    }
    out_ = write_text(out_, spelled.size() <= word.size() + (word.size() / 2) ? spelled : word);
    text_.remove_prefix(word.size());
  }

  void copy_elements(size_t depth) {
    if (copy_if(']')) return;
    for (bool more = true; more; more = copy_if(',')) copy_value(depth);
    if (!copy_if(']')) refuse();
  }

  void copy_members(size_t depth) {
    if (copy_if('}')) return;
    char* const start = out_;
    const size_t first = members_->size();
    for (bool more = true; more;) {
      const char* const member = out_;
      if (peek() != '"') refuse();
      const size_t key_size = copy_string();
      if (!copy_if(':')) refuse();
      copy_value(depth);
      more = copy_if(',');
      if (!more && !copy_if('}')) refuse();
      out_[-1] = ',';
      members_->push_back({key_size, {member, out_}});
    }
    put_shortest_first(std::span(*members_).subspan(first), start);
    members_->resize(first);
    out_[-1] = '}';
  }

  /// They come in the order of their keys' bytes, which MySQL keeps among keys of one size.
  void put_shortest_first(std::span<Member> members, char* start) {
    if (std::ranges::is_sorted(members, {}, &Member::key_size)) return;
    std::ranges::sort(members, {}, [](const Member& each) { return std::tuple(each.key_size, each.text.data()); });
    char* const room = arena_->allocate<char>(out_ - start);
    char* end = room;
    for (const Member& member : members) end = write_text(end, member.text);
    std::copy(room, end, start);
    arena_->shrink(room, 0);
  }

  std::string_view text_;
  char* out_;
  std::vector<Member>* members_;
  Arena* arena_;
};

}  // namespace

void set_streamed_json(Cell& cell, std::string_view printed, Arena& arena) {
  thread_local std::vector<Member> members;
  members.clear();
  const std::string_view text = printed.empty() ? "null" : printed;
  // Only a number can grow.
  char* const room = arena.allocate<char>(text.size() + (text.size() / 2));
  const char* const end = Respeller(text, room, members, arena).run();
  set_bytes(cell, CellKind::json_text, {room, end});
}

}  // namespace millrace::vitess
