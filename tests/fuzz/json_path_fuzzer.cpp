// JSON_PATH, against a matcher that tries every way in turn. Input: a path, then a document.

#include <set>
#include <span>

#include "tests/fuzz/support/fuzzing.h"
#include "transforms/json/json_path.h"
#include "transforms/json/json_values.h"

namespace millrace {
namespace {

/// Values are told apart by where their text lies.
using Place = std::pair<const char*, size_t>;

class PlainMatcher {
 public:
  void match(const JsonValue& value, std::span<const PathLeg> legs) {
    if (!tried_.emplace(&value, legs.size()).second) return;
    if (legs.empty()) {
      found.emplace(value.text.data(), value.text.size());
      return;
    }
    const bool descends = legs[0].kind == PathLeg::Kind::descent;
    if (descends) match(value, legs.subspan(1));
    uint32_t index = 0;
    for (const JsonValue& child : value) {
      if (takes(legs[0], value.kind == JsonKind::array, index++, child.name))
        match(child, legs.subspan(descends ? 0 : 1));
    }
  }

  std::multiset<Place> found;

 private:
  static bool takes(const PathLeg& leg, bool in_array, uint32_t index, std::string_view name) {
    switch (leg.kind) {
      case PathLeg::Kind::member: return !in_array && leg.key == name;
      case PathLeg::Kind::any_member: return !in_array;
      case PathLeg::Kind::element: return in_array && leg.index == index;
      case PathLeg::Kind::any_element: return in_array;
      default: return true;
    }
  }

  std::set<std::pair<const JsonValue*, size_t>> tried_;
};

}  // namespace

void fuzz(FuzzInput& input) {
  const JsonPath path(ExactCopy(input.piece()).view());
  const ExactCopy text(input.piece(), simd_padding);
  Arena arena;
  JsonDocument document;
  const JsonValue& root = document.parse(text.view(), arena, {});
  require(is_json(text.view()), "only JSON is parsed", text.view());

  std::vector<JsonValue> values;
  path.find(root, path.root(), values);
  std::multiset<Place> found;
  for (const JsonValue& value : values) {
    found.emplace(value.text.data(), value.text.size());
    Buffer json;
    append_json(value, json);
    require(is_json(json.view()), "a match is JSON", json.view());
  }
  PlainMatcher plain;
  plain.match(root, path.legs());
  require(found == plain.found, "a path matches each of its values once", path.text());
}

}  // namespace millrace
