#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/spread/divisible.h"

// A spread job's lane runs either whole or as parts, and the whole lane's mark says which. docs/failover.md tells why.

namespace millrace {

/// Starts the keys of the entries that serve spreading, which no source is shown.
inline constexpr std::string_view spread_prefix = "spread/";

/// An entry of the whole lane's mark, for as long as its parts have the position.
struct Division {
  static constexpr const char* key = "spread/division";
  /// In a part's mark: the `id` of the division that it was cut in. Any other makes the mark void.
  static constexpr const char* part_key = "spread/part of";

  std::string id;
  std::vector<std::string> parts;
  /// Who has asked for the whole lane. From then on, no part may start.
  std::string called_by;

  /// With a new id.
  static Division into(std::vector<std::string> parts);
  /// Throws a blocked Failure for an entry that is damaged or from a newer release.
  static std::optional<Division> of(const Mark& whole);
  [[nodiscard]] std::string encode() const;

  /// Whether a part's mark belongs to it.
  [[nodiscard]] bool has_made(const Mark& part) const;
};

/// Parts count their changes on from the whole lane's ordinal. Records get ordinals that no other part gives, and that
/// the whole lane can go on after.
struct Interleaving {
  uint64_t first = 0;
  uint64_t parts = 1;
  uint64_t index = 0;

  [[nodiscard]] uint64_t of(uint64_t own_ordinal) const { return first + ((own_ordinal - first) * parts) + index; }
  [[nodiscard]] uint64_t own(uint64_t ordinal) const { return first + ((ordinal - first) / parts); }
};

std::string part_lane(const std::string& whole_lane, const std::string& part);

/// The whole lane's mark as if that had read all that its parts have. `read` gives a part's mark, and is called on up
/// to `threads` at once.
Mark joined(const Divisible& source, Mark whole, const std::function<Mark(const std::string& part)>& read,
            size_t threads);

}  // namespace millrace
