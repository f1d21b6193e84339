#include "operations/skipping.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "connectors/job.h"
#include "state/letter_file.h"
#include "state/letter_format.h"
#include "state/skip_orders.h"
#include "state/state_folder.h"

namespace millrace {

Failure offer_skip(const std::string& command_line, const std::filesystem::path& state_folder, const Failure& failure) {
  if (failure.letter() == nullptr) return failure;
  std::string offer = "to keep it as a dead letter and go on: " + command_line;
  try {
    record_stop(letter_folder(state_folder), *failure.letter());
  } catch (const std::exception& error) {
    offer = fmt::format("it cannot be skipped yet: {}", error.what());
  }
  return Failure(failure.fault(), failure.cause(), failure.remedy() + '\n' + offer).about(*failure.letter());
}

std::string skip(const Job& job, const std::filesystem::path& state_folder) {
  const StateFolder state(state_folder, job.file().name);
  const std::filesystem::path folder = letter_folder(state.path());
  const std::optional<SkipOrder> stop = recorded_stop(folder);
  if (!stop) {
    throw Failure(Fault::usage, "there is nothing to skip: no row, record or statement is holding the job up",
                  "run the job; if it stops on something that can be skipped, its error says so");
  }
  // In this order, a crash cannot let the command count twice.
  forget_stop(folder);
  SkipOrders(folder, stop->sink).add(*stop);
  // The other lanes read the same log, and may fail on the same thing.
  for (const Job::Lane& lane : job.lanes()) {
    if (lane.name != stop->sink) SkipOrders(folder, lane.name).add({stop->fingerprint, stop->sink});
  }
  return headline_of_letter(stop->letter);
}

std::string shell_word(const std::string& text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("%+,-./:=@_").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (std::ranges::all_of(text, is_plain)) return text;
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? R"('\'')" : std::string(1, c);
  return quoted + '\'';
}

}  // namespace millrace
