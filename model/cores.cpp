#include "model/cores.h"

#include <sched.h>

#include <algorithm>
#include <thread>

namespace millrace {

size_t usable_cores() {
  cpu_set_t cores;
  // It fails on a machine with more cores than the set holds.
  if (::sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
  return std::max(std::thread::hardware_concurrency(), 1U);
}

}  // namespace millrace
