#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/document/job_document.h"
#include "model/failure.h"
#include "node/definitions/path_fence.h"
#include "node/node_file.h"

namespace millrace {

/// `allow.env`, `allow.paths` and `key_file` of a node's file.
std::vector<Option> confinement_options();

/// A variable or a file that this node lacks or does not allow, and that another node may have.
class OutOfReach : public Failure {
 public:
  explicit OutOfReach(Failure failure) : Failure(std::move(failure)) {}
};

/// Holds jobs to a node's `allow` block.
class Confinement {
 public:
  explicit Confinement(const NodeFile& node);

  [[nodiscard]] bool allows_variable(std::string_view name) const;
  [[nodiscard]] const std::vector<std::string>& variables() const { return variables_; }
  [[nodiscard]] const std::vector<std::filesystem::path>& folders() const { return readable_.folders(); }
  /// Its relative paths start at the first allowed folder.
  [[nodiscard]] JobOrigin origin(std::string name) const;

  /// Fills in the option's variables. False if it is an optional one that is not set. Throws OutOfReach, or a usage
  /// Failure for what no node allows.
  [[nodiscard]] bool resolve(DocumentOption& set, const JobOrigin& origin) const;
  /// Throws OutOfReach if the resolved option names a file to read, and that is missing.
  static void require_file(const DocumentOption& set, const JobOrigin& origin);

 private:
  /// None for an optional variable that is not set.
  [[nodiscard]] std::optional<std::string> filled(std::string_view text, const DocumentOption& set,
                                                  const JobOrigin& origin) const;
  void check_path(const DocumentOption& set, const JobOrigin& origin) const;

  std::vector<std::string> variables_;
  /// They differ in that a job may read the authorities that the node trusts.
  PathFence readable_;
  PathFence writable_;
};

/// Whether a job writes to the file that the option names.
bool names_an_output(const DocumentOption& set);

}  // namespace millrace
