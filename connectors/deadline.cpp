#include "connectors/deadline.h"

#include <fmt/core.h>

namespace millrace {

Deadline::Deadline()
    : timer_([this](const std::stop_token& done) {
        std::unique_lock lock(mutex_);
        if (changed_.wait_for(lock, done, patience_to_connect, [&] { return in_contact_; })) {
          changed_.wait_for(lock, done, patience_for_answers, [] { return false; });
        }
        if (!done.stop_requested()) expired_.request_stop();
      }) {}

void Deadline::note_contact() {
  const std::scoped_lock lock(mutex_);
  in_contact_ = true;
  changed_.notify_all();
}

Failure Deadline::too_slow(std::string_view server) {
  return {Fault::transient, fmt::format("{} does not answer in time", server),
          "check the address, the TLS settings and that the server is running"};
}

}  // namespace millrace
