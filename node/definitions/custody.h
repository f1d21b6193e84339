#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "config/document/document_text.h"
#include "node/definitions/confinement.h"
#include "node/definitions/secret_box.h"

namespace millrace {

/// What a node does alike with the blocks of a job and of a data source. Thread-safe.
class Custody {
 public:
  using Blocks = std::span<DocumentBlock* const>;
  /// In the order in which the blocks keep them.
  using Secrets = std::vector<std::string>;

  explicit Custody(const NodeFile& node);

  [[nodiscard]] const Confinement& confinement() const { return confinement_; }
  [[nodiscard]] bool clustered() const { return clustered_; }
  /// On this node, a name that is no allowed variable.
  [[nodiscard]] ColumnNames column_names() const;

  /// For blocks that have just been submitted.
  void tidy(Blocks blocks, const JobOrigin& origin) const;

  /// Fills in the variables, and holds the blocks to what the node allows.
  void resolve(Blocks blocks, const JobOrigin& origin) const;
  /// The same for blocks that are only to be checked. In a cluster, what is out of this node's reach is let pass, but
  /// for the files to write if `writes_here`. False if that leaves the blocks unfit to be read.
  [[nodiscard]] bool resolve_for_a_check(Blocks blocks, const JobOrigin& origin, bool writes_here) const;

  /// Leaves a kept secret for each literal one. A cluster refuses those.
  [[nodiscard]] Secrets take_secrets(Blocks blocks, const JobOrigin& origin) const;
  static void put_secrets(Blocks blocks, const Secrets& secrets);
  /// Throws the refusal of a cluster for the first kept secret.
  static void refuse_kept_secrets(Blocks blocks, const JobOrigin& origin);

  /// No secrets are sealed as empty text.
  [[nodiscard]] std::string seal(const Secrets& secrets, std::string_view context) const;
  [[nodiscard]] Secrets open(std::string_view sealed, std::string_view context) const;

 private:
  bool clustered_;
  Confinement confinement_;
  SecretBox box_;
};

}  // namespace millrace
