#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Text in which environment variables are still to be filled in. They are marked with zero bytes, which no job's own
// text can hold, so such text can be copied and joined like any other.

namespace millrace {

/// The variable that stands where a node has taken a secret out.
constexpr std::string_view kept_secret_name = "kept-secret";

struct TextPiece {
  enum class Kind : uint8_t {
    literal,
    required,  ///< `${NAME}`, or `"${NAME:default}"`
    optional,  ///< `${?NAME}`
    quoted,    ///< `"${NAME}"`, which may also be meant as it is written.
  };

  Kind kind = Kind::literal;
  /// The literal text, or the variable's name.
  std::string text;
  /// Deferred text too.
  std::optional<std::string> fallback;
};

/// Whether it is spelled as environment variables are, or is `kept_secret_name`.
bool can_defer(std::string_view name);

bool has_deferred(std::string_view text);
std::string deferred_text(const TextPiece& piece);
std::vector<TextPiece> pieces_of(std::string_view text);
/// The variable, if the text is nothing else.
std::optional<TextPiece> lone_variable(std::string_view text);

const std::string& kept_secret();

}  // namespace millrace
