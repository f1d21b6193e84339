#pragma once

#include "node/store/record_format.h"

namespace millrace {

/// How one document of a job differs from the one before, which is null for a new job: the objects `added` and
/// `removed`, and the other `changes`. Long lists and values are cut, and end by saying so.
Json changes_between_documents(const Json& before, const Json& after);

}  // namespace millrace
