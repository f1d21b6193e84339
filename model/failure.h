#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace millrace {

struct DeadLetter;

/// What can be done about a failure. Decides between a retry and each exit status.
enum class Fault : uint8_t {
  transient,    ///< A lost connection or the like: the lane restarts by itself.
  environment,  ///< A full disk or the like: running the job again may help.
  usage,        ///< A mistake in the command line or the job file.
  precheck,     ///< The pre-check failed.
  blocked,      ///< Going on would lose or invent data: a person must decide.
  displaced,    ///< Another process has taken the lane over.
};

/// The one exception type that crosses folders. Its texts never hold a secret.
class Failure : public std::exception {
 public:
  /// `cause` says what happened and where; `remedy` says what to do, as an order. Neither ends in a full stop.
  Failure(Fault fault, std::string cause, std::string remedy = {});

  /// The exception being handled, as a Failure. Call only inside a catch block.
  static Failure current();

  /// A copy whose cause starts with `place`, such as a table or a position.
  [[nodiscard]] Failure at(std::string_view place) const;
  /// A copy that blames one change, so that the lane can first deliver every transaction before it.
  [[nodiscard]] Failure blaming(uint64_t ordinal) const;
  /// A copy that holds what `millrace skip` would set aside.
  [[nodiscard]] Failure about(DeadLetter letter) const;

  [[nodiscard]] Fault fault() const { return fault_; }
  [[nodiscard]] const std::string& cause() const { return cause_; }
  [[nodiscard]] const std::string& remedy() const { return remedy_; }
  [[nodiscard]] std::optional<uint64_t> blamed_ordinal() const { return blamed_ordinal_; }
  /// Whether one change is at fault, so that the job could go on without it.
  [[nodiscard]] bool rejects_a_change() const { return fault_ == Fault::blocked && blamed_ordinal_; }
  /// May be null.
  [[nodiscard]] const DeadLetter* letter() const { return letter_.get(); }
  [[nodiscard]] const char* what() const noexcept override { return cause_.c_str(); }

 private:
  Fault fault_;
  std::string cause_;
  std::string remedy_;
  std::optional<uint64_t> blamed_ordinal_;
  std::shared_ptr<const DeadLetter> letter_;
};

/// The failure of a system call that has just set errno. `action` reads like "write to out.jsonl".
Failure system_failure(std::string_view action);

}  // namespace millrace
