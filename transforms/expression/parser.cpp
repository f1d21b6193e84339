#include <absl/strings/ascii.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <span>
#include <utility>

#include "model/failure.h"
#include "transforms/expression/expression.h"
#include "transforms/expression/term.h"

namespace millrace {
namespace {

struct Spelling {
  std::string_view text;
  TermKind kind;
  /// Of an operator, how tightly it binds. Of a call, how many arguments it takes.
  size_t count;
};

/// Where one starts with another, the longer comes first.
constexpr std::array<Spelling, 14> operators{{
    {"&&", TermKind::logical_and, 0},
    {"||", TermKind::logical_or, 0},
    {"==", TermKind::equal, 1},
    {"!=", TermKind::unequal, 1},
    {"<=", TermKind::less_or_equal, 1},
    {">=", TermKind::greater_or_equal, 1},
    {"<", TermKind::less, 1},
    {">", TermKind::greater, 1},
    {"+", TermKind::add, 2},
    {"-", TermKind::subtract, 2},
    {"*", TermKind::multiply, 3},
    {"/", TermKind::divide, 3},
    {"%", TermKind::remainder, 3},
    {"|", TermKind::fallback, 3},
}};

constexpr std::array<Spelling, 6> functions{{
    {"meta", TermKind::metadata, 1},
    {"metadata", TermKind::metadata, 1},
    {"content", TermKind::content, 0},
    {"errored", TermKind::errored, 0},
    {"batch_size", TermKind::batch_size, 0},
    {"batch_index", TermKind::batch_index, 0},
}};

constexpr std::array<Spelling, 6> methods{{
    {"contains", TermKind::contains, 1},
    {"length", TermKind::length, 0},
    {"has_prefix", TermKind::has_prefix, 1},
    {"has_suffix", TermKind::has_suffix, 1},
    {"re_match", TermKind::re_match, 1},
    {"catch", TermKind::catch_error, 1},
}};

bool is_in_name(char letter) {
  return absl::ascii_isalnum(letter) || letter == '_';
}

class Parser {
 public:
  explicit Parser(std::string_view text) : size_(text.size()), rest_(text) {}

  Term whole() {
    if (size_ > most_expression_bytes) reject_limit(most_expression_bytes, "bytes");
    Term term = operation(0);
    if (!rest_.empty()) reject("an operator or the end is expected");
    return term;
  }

 private:
  /// Operands joined by operators that bind at least as tightly as `rank`, from left to right.
  Term operation(size_t rank) {
    Term left = negation();
    while (true) {
      skip_blanks();
      const auto* next = std::ranges::find_if(operators, [&](const auto& one) { return rest_.starts_with(one.text); });
      if (next == operators.end() || next->count < rank) return left;
      rest_.remove_prefix(next->text.size());
      left = applied(next->kind, next->text, std::move(left));
      left.operands.push_back(operation(next->count + 1));
    }
  }

  Term negation() {
    if (++depth_ > most_expression_nesting) reject_limit(most_expression_nesting, "levels of nesting");
    Term term;
    if (accept("!")) {
      term = applied(TermKind::logical_not, "!", negation());
    } else if (accept("-")) {
      term = applied(TermKind::subtract, "-", made(TermKind::number));
      term.operands.push_back(negation());
    } else {
      term = value();
      while (accept(".")) term = member_of(std::move(term));
    }
    --depth_;
    return term;
  }

  Term value() {
    if (accept("(")) {
      Term inner = operation(0);
      expect(")");
      return inner;
    }
    if (accept("@")) return applied(TermKind::metadata, "@", made(TermKind::text, name()));
    if (rest_.starts_with('"')) return made(TermKind::text, quoted());
    if (!rest_.empty() && absl::ascii_isdigit(rest_.front())) return number();
    if (rest_.empty() || !is_in_name(rest_.front())) reject("a value is expected");
    const std::string word = name();
    if (word == "this") return made(TermKind::row);
    if (word == "null") return made(TermKind::null);
    if (word == "true" || word == "false") return made(TermKind::boolean, word, word == "true" ? 1 : 0);
    if (!accept("("))
      reject("'" + word + "' is not known", "write this." + word + " for a column, or put text in quotes");
    const Spelling& function = find(functions, word, "function");
    return with_arguments(made(function.kind, word), function);
  }

  Term member_of(Term owner) {
    const std::string word = name();
    if (!accept("(")) return applied(TermKind::field, word, std::move(owner));
    const Spelling& method = find(methods, word, "method");
    Term call = with_arguments(applied(method.kind, word, std::move(owner)), method);
    if (call.kind != TermKind::re_match) return call;
    if (call.operands[1].kind != TermKind::text) reject("re_match takes a pattern in quotes");
    call.pattern = std::make_shared<const RE2>(call.operands[1].text, RE2::Quiet);
    if (!call.pattern->ok()) reject("the pattern is malformed: " + call.pattern->error(), "use RE2's syntax");
    return call;
  }

  Term with_arguments(Term call, const Spelling& spelling) {
    if (spelling.count > 0) call.operands.push_back(operation(0));
    expect(")");
    return call;
  }

  Term number() {
    const char* const last = rest_.data() + rest_.size();
    uint64_t whole = 0;
    double real = 0;
    const auto as_whole = std::from_chars(rest_.data(), last, whole);
    const auto as_real = std::from_chars(rest_.data(), last, real);
    if (as_real.ec != std::errc()) reject("the number is out of range");
    rest_ = {as_real.ptr, last};
    const bool is_whole = as_whole.ec == std::errc() && as_whole.ptr == as_real.ptr;
    return made(TermKind::number, {}, is_whole ? static_cast<long double>(whole) : real);
  }

  std::string name() {
    skip_blanks();
    if (rest_.starts_with('"')) return quoted();
    std::string word(rest_.begin(), std::ranges::find_if_not(rest_, is_in_name));
    if (word.empty()) reject("a name is expected");
    rest_.remove_prefix(word.size());
    return word;
  }

  std::string quoted() {
    constexpr std::string_view triple = R"(""")";
    if (accept(triple)) {
      std::string raw(rest_.substr(0, rest_.find(triple)));
      rest_.remove_prefix(raw.size());
      expect(triple);
      return raw;
    }
    std::string text;
    for (rest_.remove_prefix(1); !rest_.empty() && rest_.front() != '"'; rest_.remove_prefix(1)) {
      text += rest_.front() == '\\' ? escaped() : rest_.front();
    }
    expect("\"");
    return text;
  }

  /// Moves from a backslash to the letter after it.
  char escaped() {
    constexpr std::string_view letters = R"("\nrt)";
    constexpr std::string_view meanings = "\"\\\n\r\t";
    rest_.remove_prefix(1);
    const size_t index = rest_.empty() ? std::string_view::npos : letters.find(rest_.front());
    if (index == std::string_view::npos) reject("this escape is not known", R"(write \", \\, \n, \r or \t)");
    return meanings[index];
  }

  [[nodiscard]] const Spelling& find(std::span<const Spelling> known, const std::string& word,
                                     const std::string& sort) const {
    const auto found = std::ranges::find(known, word, &Spelling::text);
    if (found != known.end()) return *found;
    std::string names;
    for (const Spelling& one : known) names.append(names.empty() ? "" : ", ").append(one.text);
    reject("the " + sort + " '" + word + "' is not supported", "use one of " + names);
  }

  Term made(TermKind kind, std::string_view text = {}, long double number = 0) {
    if (++terms_ > most_expression_terms) reject_limit(most_expression_terms, "terms");
    return {.kind = kind, .text = std::string(text), .number = number, .serial = terms_ - 1};
  }

  Term applied(TermKind kind, std::string_view text, Term first_operand) {
    Term term = made(kind, text);
    term.operands.push_back(std::move(first_operand));
    return term;
  }

  void skip_blanks() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  bool accept(std::string_view symbol) {
    skip_blanks();
    if (!rest_.starts_with(symbol)) return false;
    rest_.remove_prefix(symbol.size());
    return true;
  }

  void expect(std::string_view symbol) {
    if (!accept(symbol)) reject(std::string(symbol) + " is expected");
  }

  [[noreturn]] void reject(const std::string& cause, const std::string& remedy = "correct the expression") const {
    throw Failure(Fault::usage, "at byte " + std::to_string(size_ - rest_.size() + 1) + ", " + cause, remedy);
  }

  [[noreturn]] static void reject_limit(size_t limit, const std::string& unit) {
    throw Failure(Fault::usage, "an expression has a limit of " + std::to_string(limit) + ' ' + unit, "simplify it");
  }

  size_t size_;
  std::string_view rest_;
  size_t depth_ = 0;
  size_t terms_ = 0;
};

void add_columns(const Term& term, std::vector<std::string>& names) {
  if (term.is_column()) names.push_back(term.text);
  for (const Term& operand : term.operands) add_columns(operand, names);
}

}  // namespace

Expression::Expression(std::string_view text) : root_(std::make_shared<const Term>(Parser(text).whole())) {}

std::vector<std::string> Expression::columns() const {
  std::vector<std::string> names;
  add_columns(*root_, names);
  return names;
}

}  // namespace millrace
