#include "cli/node.h"

#include <cstdlib>
#include <future>
#include <thread>

#include "cli/stop_signals.h"
#include "model/log.h"
#include "node/node.h"

namespace millrace {

void node_command(const std::filesystem::path& file) {
  NodeFile settings = load_node_file(file);
  block_stop_signals();

  std::promise<void> started;
  std::promise<void> stop;
  const std::future<void> asked_to_stop = stop.get_future();
  std::thread([start = started.get_future(), stop = std::move(stop)]() mutable {
    await_stop_signal();
    stop.set_value();
    // Neither a second signal nor one during a long wait for etcd waits.
    if (start.wait_for(std::chrono::seconds(2)) == std::future_status::ready) await_stop_signal();
    std::_Exit(0);
  }).detach();

  Node node(std::move(settings));
  started.set_value();
  asked_to_stop.wait();
  log_info("stopping");
  if (!node.stop()) log_warning("a source or sink does not answer; the next run sends what it has not committed");
  // All is durable, and a request or a comparison that waits for a server must not hold the exit up.
  std::_Exit(0);
}

}  // namespace millrace
