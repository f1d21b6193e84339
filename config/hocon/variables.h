#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace millrace {

/// Whether sinks fill in `${name}` for each table, so that substitution must leave it alone.
bool is_table_placeholder(std::string_view name);

/// The process's own variable.
std::optional<std::string_view> from_environment(std::string_view name);

/// The values that a job file takes from outside: the arguments of `-i`, and the environment.
class Variables {
 public:
  /// With `deferred`, the environment is never read: a variable that `-i` does not give becomes deferred text.
  enum class Environment : uint8_t { read, deferred };

  /// Each argument is `name=value`, or several with commas between them. Throws a usage Failure.
  explicit Variables(std::span<const std::string> arguments, Environment environment = Environment::read);

  /// Those that `-i` gives.
  [[nodiscard]] std::vector<std::string> names() const;

  /// For an unquoted `${name}`: the environment, then `-i`.
  [[nodiscard]] std::optional<std::string> for_unquoted(std::string_view name, bool optional) const;

  struct Expansion {
    std::string text;
    bool substituted = false;
    /// A `${name}` stayed as written for want of a variable.
    bool unresolved = false;
  };
  /// Replaces each `${name}` and `${name:default}` of quoted text: from `-i`, then the environment.
  /// Gives up once the result is longer than `limit`.
  [[nodiscard]] Expansion expand(std::string_view quoted, size_t limit) const;

 private:
  void define(std::string_view assignment);
  [[nodiscard]] std::optional<std::string_view> given(std::string_view name) const;
  [[nodiscard]] bool defers(std::string_view name) const;
  void expand_into(Expansion& result, std::string_view quoted, size_t limit, size_t depth) const;
  /// `written` is the whole `${...}`.
  void expand_one(Expansion& result, std::string_view written, size_t limit, size_t depth) const;

  std::map<std::string, std::string, std::less<>> given_;
  Environment environment_;
};

}  // namespace millrace
