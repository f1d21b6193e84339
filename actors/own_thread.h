#pragma once

#include <caf/actor_system.hpp>
#include <caf/detail/private_thread.hpp>
#include <caf/typed_event_based_actor.hpp>
#include <system_error>
#include <utility>

namespace millrace {

/// The base of an actor that blocks, and so owns a thread. If there is none to be had, spawning it throws.
template <typename Handle>
class OwnThread : public Handle::base {
 public:
  explicit OwnThread(caf::actor_config& config)
      : Handle::base(config.add_flag(caf::abstract_actor::is_detached_flag)) {}

  void launch(caf::execution_unit* unit, bool lazy, bool hide) override try {
    Handle::base::launch(unit, lazy, hide);
  } catch (const std::system_error&) {
    // CAF has counted the actor and its thread by now, and its system would wait for both for ever.
    this->cleanup(caf::exit_reason::kill, nullptr);
    delete std::exchange(this->private_thread_, nullptr);
    this->system().dec_detached_threads();
    intrusive_ptr_release(this->ctrl());
    throw;
  }
};

}  // namespace millrace
