#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cli/remote_node.h"

// The commands under `millrace job`. Each throws a Failure unless it succeeds.

namespace millrace {

struct ServiceArguments {
  NodeArguments node;
  std::string name;
  bool json = false;

  std::filesystem::path file;
  std::vector<std::string> variables;
  bool paused = false;

  bool follow = false;
  uint64_t lines = 1000;
  std::optional<double> timeout_seconds;
  std::optional<uint64_t> rows_per_second;
  std::optional<uint64_t> bytes_per_second;
};

void job_apply_command(const ServiceArguments& arguments);
void job_list_command(const ServiceArguments& arguments);
void job_status_command(const ServiceArguments& arguments);
void job_show_command(const ServiceArguments& arguments);
void job_history_command(const ServiceArguments& arguments);
void job_logs_command(const ServiceArguments& arguments);
void job_wait_command(const ServiceArguments& arguments);
/// `action` is pause, resume or terminate.
void job_action_command(const ServiceArguments& arguments, const std::string& action);
void job_limit_command(const ServiceArguments& arguments);
void job_delete_command(const ServiceArguments& arguments);

void add_job_commands(CLI::App& app);

}  // namespace millrace
