#include "cli/node.h"

#include <csignal>
#include <cstdlib>
#include <thread>

#include "model/log.h"
#include "node/node.h"

namespace millrace {

void node_command(const std::filesystem::path& file) {
  NodeFile settings = load_node_file(file);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  const auto await_signal = [signals] {
    int signal = 0;
    sigwait(&signals, &signal);
  };

  Node node(std::move(settings));
  await_signal();
  log_info("stopping");
  // A second signal does not wait.
  std::thread([await_signal] {
    await_signal();
    std::_Exit(0);
  }).detach();
  if (!node.stop()) log_warning("a source or sink does not answer; the next run sends what it has not committed");
  // All is durable, and a request or a comparison that waits for a server must not hold the exit up.
  std::_Exit(0);
}

}  // namespace millrace
