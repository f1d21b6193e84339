#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/buffer.h"

namespace millrace {

/// Arrays and objects within each other: MySQL's limit for a document, and room for an envelope.
inline constexpr unsigned most_json_depth = 128;

enum class JsonKind : uint8_t { null, boolean, number, string, array, object };

/// A value of a parsed document. Those inside it follow it in memory.
struct JsonValue {
  class Iterator {
   public:
    explicit Iterator(const JsonValue* value) : value_(value) {}
    const JsonValue& operator*() const { return *value_; }
    const JsonValue* operator->() const { return value_; }
    Iterator& operator++() {
      value_ += value_->extent;
      return *this;
    }
    bool operator==(const Iterator&) const = default;

   private:
    const JsonValue* value_;
  };

  /// Of a member of an object.
  std::string_view name;
  /// A string without its quotes and escapes; anything else as written. Padded.
  std::string_view text;
  /// Counts this value and those kept inside it.
  uint32_t extent = 1;
  JsonKind kind = JsonKind::null;

  [[nodiscard]] Iterator begin() const { return Iterator(this + 1); }
  [[nodiscard]] Iterator end() const { return Iterator(this + extent); }
  [[nodiscard]] bool empty() const { return extent == 1; }
  [[nodiscard]] bool is_null() const { return kind == JsonKind::null; }
  [[nodiscard]] bool is_true() const { return text == "true"; }

  /// The member of that name, or else a null value.
  [[nodiscard]] const JsonValue& operator[](std::string_view member) const;
  [[nodiscard]] bool has(std::string_view member) const;

  // These throw a blocked Failure that names the member, if it is neither null nor of the kind asked for.
  /// Empty for null.
  [[nodiscard]] std::string_view string() const;
  /// 0 for null.
  [[nodiscard]] int64_t integer() const;
  /// Null for null.
  [[nodiscard]] const JsonValue* object() const;
};

inline bool is_container(const JsonValue& value) {
  return value.kind == JsonKind::array || value.kind == JsonKind::object;
}

/// Parses with simdjson's On-Demand interface, since its DOM does not keep the digits of numbers.
class JsonDocument {
 public:
  struct Reach {
    /// Values further down are checked, but not kept. The root is at 0.
    unsigned depth = most_json_depth;
    /// If this member of the root is an object, only its text is kept, unchecked.
    std::string_view unread;
  };

  /// `text` must be padded. The result points into it and into `arena`, and lasts until the next call. Throws a blocked
  /// Failure.
  const JsonValue& parse(std::string_view text, Arena& arena, Reach reach);

 private:
  std::vector<JsonValue> values_;
};

/// Valid JSON without its white space.
std::string_view compact_json(std::string_view text, Arena& arena);

/// Whether some member of that name may have a value that starts with `start` and not with `unless`. `quoted_name`
/// includes its quotes. Does not parse.
bool may_have_member(std::string_view json, std::string_view quoted_name, std::string_view start,
                     std::string_view unless = {});

/// Throws the blocked Failure of a record that its format does not allow.
[[noreturn]] void refuse_record(std::string cause);

}  // namespace millrace
