#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "config/hocon/tree.h"
#include "config/option.h"
#include "config/origin.h"
#include "config/settings.h"

namespace millrace {

/// An option's value, in whichever member suits its type.
struct OptionValue {
  LineNumber line = 0;
  /// The name or other spelling that the file used.
  std::string spelling;
  std::string text;
  /// Also a boolean, a size in bytes and a duration in milliseconds.
  int64_t integer = 0;
  double number = 0;
  std::vector<std::string> list;
  /// Also the values of an option that is accepted without effect.
  std::vector<MapEntry> map;
  std::vector<LineNumber> map_lines;
  std::vector<std::shared_ptr<const BoundBlock>> blocks;
};

/// What stands behind a Settings.
struct BoundBlock {
  std::shared_ptr<const JobOrigin> origin;
  LineNumber line = 0;
  std::shared_ptr<const std::vector<const Option*>> options;
  std::map<const Option*, OptionValue> values;
};

/// Reads `node` as the option's type, which is neither a map nor blocks; deferred text stays in `text`.
/// Throws a usage Failure.
OptionValue read_value(const Option& option, std::string_view spelling, const HoconNode& node, const JobOrigin& origin,
                       LineNumber line);

/// The declared default, or an empty value. Throws for one that does not suit the type.
OptionValue default_value(const Option& option);

/// Rejects a secret that is a quoted `${NAME}` for which there was no variable, or has one in it.
void require_resolved_secret(std::string_view name, const HoconNode& node, const JobOrigin& origin, LineNumber line);

/// "from 1 to 65535", "at least 1KiB", or empty when any value will do.
std::string spelled_bounds(const Option& option);

}  // namespace millrace
