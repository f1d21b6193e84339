#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "config/job_file.h"
#include "node/definitions/definition.h"
#include "node/node_file.h"
#include "node/store/record_format.h"

namespace millrace {

class Confinement;
class DataSources;
class ServerBlock;

/// Turns what the API is sent into definitions, and those into jobs that stay within the node's `allow` block.
/// Thread-safe. Mistakes are usage Failures.
class Definitions {
 public:
  /// Gives the stored definition of that name, whose secrets a submission may keep.
  using Lookup = std::function<std::optional<JobDefinition>(const std::string& name)>;

  /// Both must outlive it.
  Definitions(const NodeFile& node, Records& records);
  ~Definitions();

  /// `submission` has `text` and `file_name`, or `document`. In a cluster, references need not resolve on this node.
  /// A submission that changes nothing gives the stored definition, byte for byte.
  [[nodiscard]] JobDefinition accept(const Json& submission, const Lookup& stored) const;
  /// Throws if this node cannot resolve a variable or a file of it, or is in a cluster and it has a secret.
  [[nodiscard]] JobFile load(const JobDefinition& definition) const;
  /// `env`, `source`, `transforms` and `sinks`, under the options' declared names. It holds no secret.
  [[nodiscard]] Json document(const JobDefinition& definition) const;
  /// Whether they are the same, secrets too, but for `read_limit.*`.
  [[nodiscard]] bool same_but_for_limits(const JobDefinition& left, const JobDefinition& right) const;

  /// The server of a document's block, which need have no other options. `side` is "source" or "sink". It may keep
  /// the secrets of `job`.
  [[nodiscard]] ServerBlock server(const Json& block, std::string_view side,
                                   const std::optional<JobDefinition>& job) const;
  [[nodiscard]] const DataSources& data_sources() const;
  [[nodiscard]] const Confinement& confinement() const;

 private:
  class Parts;

  std::unique_ptr<Parts> parts_;
};

}  // namespace millrace
