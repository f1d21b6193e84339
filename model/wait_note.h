#pragma once

#include <chrono>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

namespace millrace {

/// What a lane's reader or sink says that it waits for. Thread-safe.
class WaitBoard {
 public:
  struct Wait {
    std::string reason;
    std::chrono::steady_clock::time_point since;
  };

  /// The first of those that last.
  [[nodiscard]] std::optional<Wait> oldest() const;

  /// Where this thread's notes go; null for nowhere.
  static std::shared_ptr<WaitBoard>& of_this_thread();

 private:
  friend class WaitNote;

  mutable std::mutex mutex_;
  std::list<Wait> waits_;
};

/// While it lives, the status of this thread's lane gives `reason`, such as "building the indexes of shop.orders".
class WaitNote {
 public:
  explicit WaitNote(std::string reason);
  WaitNote(const WaitNote&) = delete;
  WaitNote& operator=(const WaitNote&) = delete;
  ~WaitNote();

 private:
  std::shared_ptr<WaitBoard> board_ = WaitBoard::of_this_thread();
  std::list<WaitBoard::Wait>::iterator place_;
};

}  // namespace millrace
