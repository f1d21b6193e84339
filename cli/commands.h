#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cli/remote_node.h"
#include "connectors/job.h"
#include "model/source.h"
#include "node/probe_server.h"

// Each command returns when it has succeeded, and throws a Failure otherwise.

namespace millrace {

/// The JOB of a command line: a file, or the name of a job on a node.
struct JobArguments {
  std::filesystem::path file;
  std::vector<std::string> variables;
  std::filesystem::path state_dir;
  NodeArguments node;

  [[nodiscard]] bool is_on_node() const;
  /// Throws a usage Failure for options that only a file can have.
  [[nodiscard]] RemoteNode remote() const;
  /// One call under the job's path, which may take as long as its source and sinks do.
  Json call(const std::string& method, const std::string& rest, const Json& body) const;

  [[nodiscard]] Job load() const;
  [[nodiscard]] std::filesystem::path state_path(const Job& job) const;
};

struct TailArguments {
  std::string dsn;
  std::vector<std::string> tables;
  /// Further options of the source, by their names in a job file.
  std::vector<MapEntry> options;
};

void run_command(const JobArguments& arguments, const ListenSettings& listen);
void tail_command(const TailArguments& arguments);
void check_command(const JobArguments& arguments, bool json);
void state_show_command(const JobArguments& arguments, bool json);
/// `sink` names one lane, or is empty for all.
void state_set_command(const JobArguments& arguments, const std::string& sink, const PositionChoice& choice);
/// Gives `sink` the whole mark that the state folder has of the sink `from`.
void state_take_over_command(const JobArguments& arguments, const std::string& sink, const std::string& from);
void resnapshot_command(const JobArguments& arguments, const std::string& sink, const std::vector<std::string>& tables);
void state_reset_command(const JobArguments& arguments, const std::string& sink);
void skip_command(const JobArguments& arguments);
void dead_letters_command(const JobArguments& arguments, bool json);

/// If `skip` can get the job past `failure`, prepares that, and adds the command to the remedy.
Failure offer_skip(const JobArguments& arguments, const std::filesystem::path& state_folder, const Failure& failure);

/// Writes to standard output.
void print(std::string_view text);
void print_json(const Json& value);
/// Writes cause and remedy to standard error, and returns the exit status.
int report_failure(const Failure& failure);

}  // namespace millrace
