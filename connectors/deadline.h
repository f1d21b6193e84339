#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>
#include <string_view>
#include <thread>

#include "model/failure.h"

namespace millrace {

/// How long a person is kept waiting for a server's first answer, and then for the rest.
constexpr std::chrono::seconds patience_to_connect(5);
constexpr std::chrono::seconds patience_for_answers(15);

/// Stops the calls to a server when patience runs out.
class Deadline {
 public:
  Deadline();

  [[nodiscard]] std::stop_token token() const { return expired_.get_token(); }
  /// The server has answered once.
  void note_contact();

  /// What `work` returns. A Failure that the deadline has caused says so.
  template <typename Work>
  auto within(std::string_view server, const Work& work) {
    try {
      return work();
    } catch (const Failure&) {
      if (!expired_.stop_requested()) throw;
      throw too_slow(server);
    }
  }

 private:
  static Failure too_slow(std::string_view server);

  std::stop_source expired_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  bool in_contact_ = false;
  std::jthread timer_;
};

}  // namespace millrace
