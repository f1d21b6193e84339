#include "model/failure.h"

#include <cerrno>
#include <new>
#include <system_error>
#include <utility>

#include "model/dead_letter.h"

namespace millrace {

Failure::Failure(Fault fault, std::string cause, std::string remedy)
    : fault_(fault), cause_(std::move(cause)), remedy_(std::move(remedy)) {}

Failure Failure::current() {
  try {
    throw;
  } catch (const Failure& failure) {
    return failure;
  } catch (const std::bad_alloc&) {
    return {Fault::environment, "out of memory", "lower env.engine.memory or give the process more"};
  } catch (const std::system_error& error) {
    if (error.code() == std::errc::resource_unavailable_try_again) {
      return {Fault::environment, "cannot start a thread", "raise the process's limits on tasks and memory"};
    }
    return {Fault::environment, error.what(), "mend that, then run the job again"};
  } catch (const std::exception& error) {
    return {Fault::environment, std::string("internal error: ") + error.what(), "report this as a bug"};
  }
}

Failure Failure::at(std::string_view place) const {
  Failure placed = *this;
  placed.cause_ = std::string(place) + ": " + cause_;
  return placed;
}

Failure Failure::blaming(uint64_t ordinal) const {
  Failure blamed = *this;
  blamed.blamed_ordinal_ = ordinal;
  return blamed;
}

Failure Failure::about(DeadLetter letter) const {
  Failure told = *this;
  told.letter_ = std::make_shared<const DeadLetter>(std::move(letter));
  return told;
}

Failure system_failure(std::string_view action) {
  const int code = errno;
  const bool out_of_space = code == ENOSPC || code == EDQUOT || code == EFBIG;
  return {Fault::environment, "cannot " + std::string(action) + ": " + std::generic_category().message(code),
          out_of_space ? "free some space or raise the limit, then run the job again; nothing is lost"
                       : "check the path and its permissions, then run the job again"};
}

}  // namespace millrace
