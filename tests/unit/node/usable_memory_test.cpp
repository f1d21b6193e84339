#include "node/usable_memory.h"

#include "tests/unit/state/fakes.h"

namespace millrace {
namespace {

class UsableMemory : public testing::Test {
 protected:
  void put(const std::string& name, std::string_view line) const {
    const std::filesystem::path file = root_.path() / name;
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file) << line << '\n';
  }
  [[nodiscard]] size_t found() const { return usable_memory(root_.path()); }

 private:
  ScratchFolder root_;
};

TEST_F(UsableMemory, IsTheLowestLimitOfAServiceAndItsSlices) {
  const size_t machine = found();
  put("proc/self/cgroup", "0::/system.slice/millrace.service");
  put("sys/fs/cgroup/system.slice/other.service/memory.max", "1000");
  put("sys/fs/cgroup/system.slice/millrace.service/memory.max", "max");
  EXPECT_EQ(found(), machine);
  put("sys/fs/cgroup/system.slice/millrace.service/memory.max", "5000");
  EXPECT_EQ(found(), 5000);
  put("sys/fs/cgroup/system.slice/memory.max", "3000");
  EXPECT_EQ(found(), 3000);
}

TEST_F(UsableMemory, IsTheLimitOfAContainer) {
  put("proc/self/cgroup", "0::/");
  put("sys/fs/cgroup/memory.max", "7000");
  EXPECT_EQ(found(), 7000);
}

TEST_F(UsableMemory, IsAlsoReadFromVersionOneOfCgroups) {
  put("proc/self/cgroup", "5:cpu,cpuacct:/docker/a\n4:memory:/docker/a\n1:name=systemd:/docker/a");
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "9000");
  EXPECT_EQ(found(), 9000);
}

}  // namespace
}  // namespace millrace
