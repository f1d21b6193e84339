#pragma once

#include <chrono>
#include <functional>
#include <future>
#include <thread>
#include <utility>

namespace millrace {

/// Runs `work` on a thread that no one waits for, since a server may hold it up for long. It must own all that it uses.
template <typename Work>
auto start_errand(Work work, std::function<void()> afterwards = [] {}) {
  std::packaged_task<decltype(work())()> task(std::move(work));
  auto result = task.get_future();
  std::thread([task = std::move(task), afterwards = std::move(afterwards)]() mutable {
    task();
    afterwards();
  }).detach();
  return result;
}

template <typename Result>
bool is_done(const std::future<Result>& errand) {
  return errand.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

}  // namespace millrace
