#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "operations/positions.h"

namespace millrace {

void state_show_command(const JobArguments& arguments, bool json) {
  const Job job = arguments.load();
  const auto state = show_state(job, arguments.state_path(job), json);
  json ? print_json(state) : print(state_text(state));
}

void state_set_command(const JobArguments& arguments, const std::string& sink, const PositionChoice& choice) {
  const Job job = arguments.load();
  print(state_text(set_state(job, arguments.state_path(job), sink, choice)));
}

void state_take_over_command(const JobArguments& arguments, const std::string& sink, const std::string& from) {
  const Job job = arguments.load();
  print(state_text(take_state_over(job, arguments.state_path(job), sink, from)));
}

void resnapshot_command(const JobArguments& arguments, const std::string& sink,
                        const std::vector<std::string>& tables) {
  const Job job = arguments.load();
  print(state_text(resnapshot(job, arguments.state_path(job), sink, tables)));
}

void state_reset_command(const JobArguments& arguments, const std::string& sink) {
  const Job job = arguments.load();
  print(state_text(reset_state(job, arguments.state_path(job), sink)));
}

}  // namespace millrace
