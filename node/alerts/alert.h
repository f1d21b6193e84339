#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "node/store/record_format.h"

namespace millrace {

enum class AlertKind : uint8_t { failure, lag, headroom, comparison };

inline constexpr std::array<AlertKind, 4> alert_kinds{AlertKind::failure, AlertKind::lag, AlertKind::headroom,
                                                      AlertKind::comparison};

std::string_view name_of(AlertKind kind);

/// When a job's alerts fire, and who hears of them.
struct AlertRules {
  bool failure = true;
  /// Either limit is off at 0.
  double lag_seconds = 0;
  double headroom_seconds = 0;
  bool comparison = true;
  std::vector<std::string> contacts;

  /// `overrides` is an object with any of `rules` and `contacts`, as `checked_overrides` gives it.
  [[nodiscard]] AlertRules with(const Json& overrides) const;
  /// Without the contacts.
  [[nodiscard]] Json json() const;
};

/// What a request sets of a job's rules, less its nulls. Throws a usage Failure.
Json checked_overrides(const Json& request, const std::vector<std::string>& known_contacts);

/// What a contact is told of one alert.
struct Notice {
  std::string job;
  /// An AlertKind's name, or "test".
  std::string kind;
  bool firing = true;
  int64_t since_at = 0;
  std::string detail;
};

/// Such as "45 s", "12 min" or "3.5 h".
std::string spell_seconds(double seconds);

}  // namespace millrace
