#include "operations/skipping.h"

#include <fmt/core.h>

#include <absl/strings/str_replace.h>
#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>

#include "operations/positions.h"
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
  const std::filesystem::path folder = letter_folder(state_folder);
  const std::optional<Stop> stop = recorded_stop(letter_folder(StateFolder(state_folder, job.file().name).path()));
  if (!stop) {
    throw Failure(Fault::usage, "there is nothing to skip: no row, record or statement is holding the job up",
                  "run the job; if it stops on something that can be skipped, its error says so");
  }
  // Every lane reads the same log, and may fail on the same thing.
  const auto edit = [&](const Marks& stored, Mark& mark) {
    // In this order, a crash cannot let the command count twice.
    if (recorded_stop(folder)) keep_in_view(folder, *stop, stored);
    forget_stop(folder);
    order_skip(stop->fingerprint, mark);
  };
  rewrite_marks(job, state_folder, {.start_afresh = false, .edit = edit});
  return headline_of_letter(stop->letter);
}

std::string shell_word(const std::string& text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("%+,-./:=@_").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (std::ranges::all_of(text, is_plain)) return text;
  return '\'' + absl::StrReplaceAll(text, {{"'", R"('\'')"}}) + '\'';
}

}  // namespace millrace
