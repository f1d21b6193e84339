#include "actors/running_job.h"

#include <future>
#include <thread>
#include <utility>

#include "tests/unit/node/definitions_fixture.h"

namespace millrace {
namespace {

using RunningJobTest = DefinitionsTest;

// A request that reads a job's status may be the last to hold its run.
TEST_F(RunningJobTest, AnyThreadMayDestroyIt) {
  // The sink cannot be opened, so no source is.
  std::filesystem::create_directory(folder_ / "files/out");
  const Job job(definitions_->load(apply(mysql_job("", "sink { LocalFile { path = out } }"))));
  Checkpoints checkpoints(nullptr);
  auto running = std::make_unique<RunningJob>(job, checkpoints, folder_);
  ASSERT_TRUE(running->wait_for(std::chrono::minutes(1)));
  running->close();

  std::packaged_task<void()> destroy([&] { running.reset(); });
  const std::future<void> destroyed = destroy.get_future();
  std::thread(std::move(destroy)).detach();
  EXPECT_EQ(destroyed.wait_for(std::chrono::seconds(20)), std::future_status::ready);
}

}  // namespace
}  // namespace millrace
