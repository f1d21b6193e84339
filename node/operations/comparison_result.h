#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/failure.h"
#include "operations/verdicts.h"

namespace millrace {

/// What `verify` or `cutover` prints.
struct ComparisonResult {
  /// As with `--json`; empty if nothing was compared. It is never parsed, since that would round long keys.
  std::string json;
  std::string text;
  /// Keys, reasons or tables were left out.
  bool abridged = false;
};

/// What a comparison or a cutover has come to.
struct ComparisonOutcome {
  static constexpr size_t most_stored_bytes = size_t{64} << 10;

  std::string job;
  std::optional<std::vector<SinkVerdicts>> verdicts;
  /// A cutover's further lines.
  std::string told;
  std::optional<Failure> failure;

  /// equal, differs, not_compared or failed
  [[nodiscard]] std::string state() const;
  [[nodiscard]] ComparisonResult whole() const;
  /// Within `most_stored_bytes`, with the worst tables kept longest.
  [[nodiscard]] ComparisonResult for_records(bool may_hold_values) const;
};

/// The failure, or a stand-in if its cause may quote a row.
Failure without_values(const Failure& failure, const std::string& node);

}  // namespace millrace
