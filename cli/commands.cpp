#include "cli/commands.h"

#include <unistd.h>

#include <cstdio>
#include <nlohmann/json.hpp>

#include "model/file.h"
#include "state/state_folder.h"

namespace millrace {

Job JobArguments::load() const {
  return Job(load_job_file(file, variables, job_grammar()));
}

std::filesystem::path JobArguments::state_path(const Job& job) const {
  return state_dir.empty() ? StateFolder::default_path(file, job.file().name) : state_dir;
}

void print(std::string_view text) {
  File::duplicate(STDOUT_FILENO, "standard output").write(text);
}

void print_json(const nlohmann::ordered_json& value) {
  print(value.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n');
}

int report_failure(const Failure& failure) {
  // A mistake in a job file starts with FILE:LINE:, which editors can follow.
  std::string text = (failure.fault() == Fault::usage ? "" : "error: ") + failure.cause() + '\n';
  if (!failure.remedy().empty()) text += "remedy: " + failure.remedy() + '\n';
  (void)std::fwrite(text.data(), 1, text.size(), stderr);
  switch (failure.fault()) {
    case Fault::usage: return 2;
    case Fault::precheck: return 3;
    case Fault::blocked:
    case Fault::displaced: return 5;
    default: return 1;
  }
}

}  // namespace millrace
