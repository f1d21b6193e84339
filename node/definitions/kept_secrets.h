#pragma once

#include <functional>
#include <vector>

#include "config/document/job_document.h"

namespace millrace {

/// The stored blocks, with their secrets in them, from which a submitted block may keep one.
struct SecretHolders {
  /// The data source that the block names, if any.
  const DocumentBlock* connection = nullptr;
  /// Those of the block's section in the stored job. Called only if a secret is wanted.
  std::function<std::vector<DocumentBlock>()> stored;
  /// The block's own place in its section.
  size_t index = 0;
};

/// Puts the stored secret wherever the block keeps one. Rejects that if the secret would go to another server.
void restore_kept_secrets(DocumentBlock& block, const SecretHolders& holders, const JobOrigin& origin);

}  // namespace millrace
