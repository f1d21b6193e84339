#include "connectors/file/file_recovery.h"

#include "tests/unit/state/fakes.h"

namespace millrace {
namespace {

TEST(FileRecovery, AStateThatCannotBeReadIsNotTakenForNone) {
  const ScratchFolder scratch;
  File file = File::temporary(scratch.path());
  file.write("text\n");
  EXPECT_EQ(length_to_keep(file, {}), 5);
  for (const char* state : {"0", "0 0 ajar", "2 0 0 open"}) {
    EXPECT_THAT([&] { return length_to_keep(file, {.sink_state = state}); }, fails_with(Fault::blocked, "is damaged"));
  }
}

}  // namespace
}  // namespace millrace
