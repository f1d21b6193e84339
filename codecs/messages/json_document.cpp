#include "codecs/messages/json_document.h"

#include <fmt/core.h>
#include <simdjson.h>

#include "codecs/text/word_search.h"
#include "model/failure.h"
#include "model/text.h"

namespace millrace {
namespace {

namespace ondemand = simdjson::ondemand;

/// Working memory for longer documents is given back.
constexpr size_t longest_usual_document = size_t{256} << 10;
constexpr JsonValue no_value;

[[noreturn]] void refuse_json(simdjson::error_code error) {
  switch (error) {
    case simdjson::UTF8_ERROR: refuse_record("malformed JSON: it is not UTF-8");
    case simdjson::UNESCAPED_CHARS: refuse_record("malformed JSON: a string has a bare control character");
    case simdjson::STRING_ERROR: refuse_record("malformed JSON: a string has a bad escape");
    case simdjson::UNCLOSED_STRING: refuse_record("malformed JSON: a string does not end");
    case simdjson::NUMBER_ERROR: refuse_record("malformed JSON: a value is no string, number, boolean or null");
    case simdjson::SCALAR_DOCUMENT_AS_VALUE: refuse_record("malformed JSON: it is not an object or an array");
    default: refuse_record("malformed JSON: a bracket, comma, colon or quote is missing or out of place");
  }
}

template <typename T>
[[gnu::always_inline]] inline T checked(simdjson::simdjson_result<T> result) {
  if (result.error() != simdjson::SUCCESS) [[unlikely]] {
    refuse_json(result.error());
  }
  return std::move(result).value_unsafe();
}

bool is_space(char c) {
  return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

/// Steps back over white space, which must have something else before it.
const char* before_space(const char* end) {
  while (end[-1] <= ' ' && is_space(end[-1])) --end;
  return end;
}

bool is_number(std::string_view text) {
  size_t at = text.starts_with('-') ? 1 : 0;
  const auto take_digits = [&] {
    const size_t start = at;
    while (at < text.size() && text[at] >= '0' && text[at] <= '9') ++at;
    return at != start;
  };
  const auto take = [&](char one, char other) {
    const bool found = at < text.size() && (text[at] == one || text[at] == other);
    at += found ? 1 : 0;
    return found;
  };
  if (!take('0', '0') && !take_digits()) return false;
  if (take('.', '.') && !take_digits()) return false;
  if (take('e', 'E')) {
    take('+', '-');
    if (!take_digits()) return false;
  }
  return at == text.size();
}

JsonKind kind_of_word(std::string_view word) {
  if (is_number(word)) return JsonKind::number;
  if (word == "null") return JsonKind::null;
  if (word != "true" && word != "false") refuse_json(simdjson::NUMBER_ERROR);
  return JsonKind::boolean;
}

/// Visits every value, because On-Demand checks only what it is asked for.
class Walk {
 public:
  Walk(ondemand::document& document, std::string_view text, JsonDocument::Reach reach, Arena& arena,
       std::vector<JsonValue>& values)
      : document_(&document),
        end_(text.data() + text.size()),
        has_escapes_(text.find('\\') != std::string_view::npos),
        reach_(reach),
        arena_(&arena),
        values_(&values) {}

  [[gnu::always_inline]] void visit(ondemand::value value, std::string_view name, unsigned depth) {
    const std::string_view token = value.raw_json_token();
    // With a bracket missing, the parser takes the padding for more of the document.
    if (token.data() >= end_) refuse_json(simdjson::TAPE_ERROR);
    if (token[0] == '{' || token[0] == '[') {
      visit_container(value, name, token.data(), depth);
      return;
    }
    std::string_view text(token.data(), before_space(token.data() + token.size()));
    JsonKind kind = JsonKind::string;
    if (token[0] != '"') {
      kind = kind_of_word(text);
    } else if (is_escaped(text)) {
      text = kept(checked(value.get_string()));
    } else {
      checked(value.get_raw_json_string());
      text = {text.data() + 1, text.size() - 2};
    }
    if (depth <= reach_.depth) values_->push_back({name, text, 1, kind});
  }

 private:
  void visit_container(ondemand::value value, std::string_view name, const char* start, unsigned depth) {
    if (depth >= most_json_depth) {
      refuse_record(fmt::format("the JSON is nested past the limit of {} levels", most_json_depth));
    }
    const size_t place = values_->size();
    if (depth <= reach_.depth) values_->emplace_back();
    if (*start == '[') {
      for (auto item : checked(value.get_array())) visit(checked(item), {}, depth + 1);
    } else if (depth == 1 && !name.empty() && name == reach_.unread) {
      checked(checked(value.get_object()).raw_json());
    } else {
      for (auto member : checked(value.get_object())) visit_member(checked(member), depth + 1);
    }
    if (depth > reach_.depth) return;
    const char* next = end_;
    if (document_->current_location().get(next) != simdjson::SUCCESS) next = end_;
    // Past the end of a document that lacks a bracket, the parser points at its start.
    if (next <= start) refuse_json(simdjson::TAPE_ERROR);
    (*values_)[place] = {name, std::string_view(start, before_space(next)),
                         static_cast<uint32_t>(values_->size() - place),
                         *start == '[' ? JsonKind::array : JsonKind::object};
  }

  [[gnu::always_inline]] void visit_member(ondemand::field member, unsigned depth) {
    const char* const colon = before_space(member.value().raw_json_token().data()) - 1;
    std::string_view name(member.key().raw(), before_space(colon) - 1);
    if (is_escaped(name)) name = kept(checked(member.unescaped_key()));
    visit(member.value(), name, depth);
  }

  [[nodiscard]] bool is_escaped(std::string_view text) const {
    return has_escapes_ && text.find('\\') != std::string_view::npos;
  }

  std::string_view kept(std::string_view text) {
    char* const room = arena_->allocate<char>(text.size());
    return {room, text.copy(room, text.size())};
  }

  ondemand::document* document_;
  const char* end_;
  bool has_escapes_;
  JsonDocument::Reach reach_;
  Arena* arena_;
  std::vector<JsonValue>* values_;
};

[[noreturn]] void refuse_kind(const JsonValue& value, std::string_view expected) {
  refuse_record(value.name.empty() ? fmt::format("an item is not {}", expected)
                                   : fmt::format("`{}` is not {}", value.name, expected));
}

}  // namespace

const JsonValue& JsonValue::operator[](std::string_view member) const {
  for (const JsonValue& value : *this) {
    if (value.name == member) return value;
  }
  return no_value;
}

bool JsonValue::has(std::string_view member) const {
  return &(*this)[member] != &no_value;
}

std::string_view JsonValue::string() const {
  if (is_null()) return {};
  if (kind != JsonKind::string) refuse_kind(*this, "a string");
  return text;
}

int64_t JsonValue::integer() const {
  if (is_null()) return 0;
  const auto number = parse_number<int64_t>(text);
  if (!number) refuse_kind(*this, "an integer");
  return *number;
}

const JsonValue* JsonValue::object() const {
  if (is_null()) return nullptr;
  if (kind != JsonKind::object) refuse_kind(*this, "an object");
  return this;
}

const JsonValue& JsonDocument::parse(std::string_view text, Arena& arena, Reach reach) {
  static_assert(simd_padding >= simdjson::SIMDJSON_PADDING);
  thread_local ondemand::parser usual;
  ondemand::parser own;
  ondemand::parser& parser = text.size() <= longest_usual_document ? usual : own;
  if (values_.capacity() * sizeof(JsonValue) > longest_usual_document) values_ = std::vector<JsonValue>();
  values_.clear();

  ondemand::document document = checked(parser.iterate(text.data(), text.size(), text.size() + simd_padding));
  if (checked(document.is_scalar())) refuse_json(simdjson::SCALAR_DOCUMENT_AS_VALUE);
  Walk(document, text, reach, arena, values_).visit(checked(document.get_value()), {}, 0);
  if (document.current_location().error() != simdjson::OUT_OF_BOUNDS) refuse_json(simdjson::TAPE_ERROR);
  return values_.front();
}

std::string_view compact_json(std::string_view text, Arena& arena) {
  char* const room = arena.allocate<char>(text.size());
  size_t size = 0;
  const simdjson::error_code error = simdjson::minify(text.data(), text.size(), room, size);
  if (error != simdjson::SUCCESS) refuse_json(error);
  return {room, size};
}

bool may_have_member(std::string_view json, std::string_view quoted_name, std::string_view start,
                     std::string_view unless) {
  for (size_t at = 0; (at = find_word(json, quoted_name)) != std::string_view::npos;) {
    json.remove_prefix(at + quoted_name.size());
    while (!json.empty() && (is_space(json[0]) || json[0] == ':')) json.remove_prefix(1);
    if (json.starts_with(start) && (unless.empty() || !json.starts_with(unless))) return true;
  }
  return false;
}

void refuse_record(std::string cause) {
  throw Failure(Fault::blocked, std::move(cause), "see that `format` is the producer's, or set the record aside");
}

}  // namespace millrace
