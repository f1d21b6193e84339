#pragma once

#include <string>
#include <string_view>

#include "node/jobs/job_host.h"

namespace millrace {

/// The keys of a cluster in etcd. docs/stored-formats.md says what each holds.
struct ClusterKeys {
  static constexpr std::string_view identity = "cluster";
  static constexpr std::string_view jobs = "records/jobs/";
  static constexpr std::string_view members = "members/";
  static constexpr std::string_view placed = "placed/";
  static constexpr std::string_view held = "held/";
  static constexpr std::string_view parts = "parts/";
  static constexpr std::string_view adopted = "adopted/";

  std::string prefix;

  [[nodiscard]] std::string of(std::string_view folder, std::string_view name = {}) const {
    return prefix + std::string(folder) + std::string(name);
  }
  [[nodiscard]] std::string of(std::string_view folder, const UnitName& unit) const;
};

/// From what follows the folder in a unit's key.
UnitName unit_in_key(std::string_view rest);

}  // namespace millrace
