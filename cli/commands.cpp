#include "cli/commands.h"

#include <unistd.h>

#include <cstdio>
#include <nlohmann/json.hpp>

#include "model/file.h"
#include "model/json_text.h"
#include "model/log_format.h"
#include "model/text.h"
#include "node/operations/replies.h"
#include "state/state_folder.h"

namespace millrace {
namespace {

/// Further lines are indented, so that none of them can pass for a line of the log.
std::string as_lines(std::string_view text) {
  std::string lines;
  for (const std::string_view line : split(text, '\n')) lines += (lines.empty() ? "" : "  ") + printable(line) + '\n';
  return lines;
}

}  // namespace

bool JobArguments::is_on_node() const {
  return node != NodeArguments() || (environment_names_a_node() && !std::filesystem::is_regular_file(file));
}

RemoteNode JobArguments::remote() const {
  if (!variables.empty() || !state_dir.empty()) {
    throw Failure(Fault::usage, "-i and --state-dir are for a job file; a job on a node has its values and state there",
                  "leave them out");
  }
  return RemoteNode(node);
}

Json JobArguments::call(const std::string& method, const std::string& rest, const Json& body) const {
  return remote().call(method, job_path(file, rest), body, RemoteNode::no_limit);
}

Job JobArguments::load() const {
  return Job(load_job_file(file, variables, job_grammar()));
}

std::filesystem::path JobArguments::state_path(const Job& job) const {
  return state_dir.empty() ? StateFolder::default_path(file, job.file().name) : state_dir;
}

void print(std::string_view text) {
  File::duplicate(STDOUT_FILENO, "standard output").write(text);
}

void print_json(const Json& value) {
  print(json_text(value, 2) + '\n');
}

int report_failure(const Failure& failure) {
  if (log_format() == LogFormat::json) {
    log_error(failure.cause() + (failure.remedy().empty() ? "" : "; remedy: " + failure.remedy()));
  } else {
    // A mistake in a job file starts with FILE:LINE:, which editors can follow.
    std::string text = (failure.fault() == Fault::usage ? "" : "error: ") + as_lines(failure.cause());
    if (!failure.remedy().empty()) text += "remedy: " + as_lines(failure.remedy());
    (void)std::fwrite(text.data(), 1, text.size(), stderr);
  }
  switch (failure.fault()) {
    case Fault::usage: return 2;
    case Fault::precheck: return 3;
    case Fault::blocked:
    case Fault::displaced: return 5;
    default: return 1;
  }
}

}  // namespace millrace
