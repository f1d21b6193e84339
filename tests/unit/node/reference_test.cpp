#include "config/reference.h"

#include <gtest/gtest.h>

#include "config/job_limits.h"
#include "connectors/job.h"
#include "model/file.h"
#include "node/node_file.h"

namespace millrace {
namespace {

TEST(Reference, ThePageIsCurrent) {
  EXPECT_TRUE(read_text_file(MILLRACE_SOURCE_DIR "/docs/reference.md", most_job_file_bytes) ==
              reference_page(job_grammar()) + node_reference())
      << "docs/reference.md is stale. Run: ./dev build && build/release/millrace reference > docs/reference.md";
}

}  // namespace
}  // namespace millrace
