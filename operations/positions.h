#pragma once

#include <filesystem>
#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "connectors/job.h"

// Reads and moves a job's marks. Each returns `job` and `sinks`: where the sinks that it touched now stand. All but
// `show_state` take the state folder, so the job must not be running. `sink` names one lane, or is empty for all.

namespace millrace {

/// `entries` may be large, so they are only added on request.
nlohmann::ordered_json show_state(const Job& job, const std::filesystem::path& folder, bool entries);
nlohmann::ordered_json set_state(const Job& job, const std::filesystem::path& folder, const std::string& sink,
                                 const PositionChoice& choice);
/// Gives `sink` the whole mark that the state folder has of the sink `from`.
nlohmann::ordered_json take_state_over(const Job& job, const std::filesystem::path& folder, const std::string& sink,
                                       const std::string& from);
nlohmann::ordered_json reset_state(const Job& job, const std::filesystem::path& folder, const std::string& sink);
nlohmann::ordered_json resnapshot(const Job& job, const std::filesystem::path& folder, const std::string& sink,
                                  const std::vector<std::string>& tables);

/// What is done to marks.
struct Rewrite {
  std::string sink;
  /// Whether output or a mark that has vanished from a sink is accepted.
  bool start_afresh = true;
  std::function<void(const Marks& stored, Mark&)> edit;
};

/// Commits each chosen lane's mark, as the edit leaves it, to its sink and to the state folder.
nlohmann::ordered_json rewrite_marks(const Job& job, const std::filesystem::path& folder, const Rewrite& rewrite);

/// What those return, for a person.
std::string state_text(const nlohmann::ordered_json& state);

}  // namespace millrace
