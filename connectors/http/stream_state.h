#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace millrace {

/// An Http sink's `sink_state`. Within one stream, a position always names the same change.
struct StreamState {
  /// Random; empty before the first start.
  std::string id;
  /// Reading again from the mark gives the same changes at the same positions.
  bool is_repeatable = false;

  [[nodiscard]] std::string encode() const;
  /// Throws a blocked Failure for one that is damaged or newer.
  static StreamState decode(std::string_view stored);
};

/// Shaped like a UUID. It stands for all three.
std::string idempotency_key(std::string_view scope, uint64_t first_ordinal, std::string_view body);

}  // namespace millrace
