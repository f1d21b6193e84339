#pragma once

#include <string>

namespace millrace {

/// A job as a node keeps it.
struct JobDefinition {
  std::string name;
  /// HOCON without a secret in it, and so safe to show.
  std::string text;
  /// The literal secrets, encrypted. Always empty in a cluster.
  std::string sealed;

  bool operator==(const JobDefinition&) const = default;
};

}  // namespace millrace
