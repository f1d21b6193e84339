#pragma once

#include <caf/actor_system.hpp>
#include <caf/detail/thread_safe_actor_clock.hpp>
#include <caf/execution_unit.hpp>
#include <caf/resumable.hpp>
#include <caf/scheduler/abstract_coordinator.hpp>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

namespace millrace {

/// Runs the actors that own no thread. CAF's schedulers start their threads while the system is being constructed,
/// where a failure aborts the process. This one also has no printer, so `caf::aout` must not be used.
class Scheduler final : public caf::scheduler::abstract_coordinator {
 public:
  explicit Scheduler(caf::actor_system& system) : abstract_coordinator(system) {}

  /// If it throws, the system can still be destroyed.
  void start_threads(size_t workers) {
    timer_ = hooked_thread([this] { clock_.run_dispatch_loop(); });
    while (workers_.size() < workers) workers_.push_back(hooked_thread([this] { work(); }));
  }

  void start() override {}

  void stop() override {
    std::unique_lock lock(mutex_);
    stopping_ = true;
    lock.unlock();
    changed_.notify_all();
    workers_.clear();
    // CAF's own actors must end although no worker was started.
    work();
    if (timer_.joinable()) clock_.cancel_dispatch_loop();
    timer_ = {};
  }

  void enqueue(caf::resumable* actor) override {
    std::unique_lock lock(mutex_);
    ready_.push_back(actor);
    lock.unlock();
    changed_.notify_one();
  }

  caf::actor_clock& clock() noexcept override { return clock_; }

 private:
  /// How a running actor wakes another.
  struct Waker final : caf::execution_unit {
    using execution_unit::execution_unit;
    void exec_later(caf::resumable* actor) override { system().scheduler().enqueue(actor); }
  };

  template <typename Body>
  std::jthread hooked_thread(Body body) {
    return std::jthread([this, body] {
      system().thread_started();
      body();
    });
  }

  void work() {
    // One batch at a turn, so that a decoder's mapper gets to it while it is in the processor's cache.
    constexpr size_t messages_a_turn = 1;
    Waker waker(&system());
    while (caf::resumable* const actor = next_ready()) {
      if (actor->resume(&waker, messages_a_turn) == caf::resumable::resume_later) {
        enqueue(actor);
      } else {
        intrusive_ptr_release(actor);
      }
    }
  }

  /// Null once it is stopping and none is ready.
  caf::resumable* next_ready() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return stopping_ || !ready_.empty(); });
    if (ready_.empty()) return nullptr;
    caf::resumable* const actor = ready_.front();
    ready_.pop_front();
    return actor;
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<caf::resumable*> ready_;
  bool stopping_ = false;
  caf::detail::thread_safe_actor_clock clock_;
  std::vector<std::jthread> workers_;
  std::jthread timer_;
};

}  // namespace millrace
