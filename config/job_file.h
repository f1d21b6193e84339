#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "config/option.h"
#include "config/settings.h"

namespace millrace {

/// The blocks that job files may name.
struct JobGrammar {
  std::vector<const BlockDeclaration*> sources;
  std::vector<const BlockDeclaration*> sinks;
  std::vector<const BlockDeclaration*> transforms;
};

struct PluginBlock {
  const BlockDeclaration* declaration;
  Settings settings;
};

/// `env.engine`, with defaults filled in.
struct EngineSettings {
  size_t memory = 0;
  size_t batch_bytes = 0;
  size_t spill_bytes = 0;
  size_t threads = 0;
};

/// An option that was accepted although it only tunes another engine.
struct ForeignOption {
  /// "FILE:LINE"
  std::string place;
  std::string name;
  std::string reason;
};

/// A job file that has been parsed, substituted and checked against the declarations.
struct JobFile {
  std::string name;
  /// Of a spread job, the one partition or shard to read. Empty for all.
  std::string part;
  /// `spread`
  bool spread = false;
  /// `job.mode = BATCH`
  bool bounded = false;
  /// Snapshot readers: the source's `parallelism`, or else that of `env`. Zero when neither is set.
  size_t parallelism = 0;
  /// `read_limit.*`. Zero is no limit.
  uint64_t rows_per_second = 0;
  uint64_t bytes_per_second = 0;
  /// Set from the source's `batching`: several records become one, so none can have a key or headers of its own.
  bool archives = false;
  EngineSettings engine;
  PluginBlock source;
  /// Never empty: a file without sinks gets `Console`.
  std::vector<PluginBlock> sinks;
  /// In the order in which they apply.
  std::vector<PluginBlock> transforms;
  /// Every sink is a MySQL server, and no transform keeps its foreign keys from repeating the source's cascades.
  bool sinks_cascade = false;
  /// The source's block, if it has options for the sinks' formats.
  std::optional<Settings> format_defaults;
  std::vector<ForeignOption> foreign_options;
  /// Defaults that the source's block gives the Kafka sinks.
  std::string topic_prefix;
  bool tombstones = true;

  /// Shrinks `engine` to fit, if it asks for more.
  void limit_memory(size_t bytes);
  /// Has `check` report the option, if it is set.
  void note_no_effect(const Settings& settings, std::string_view option, std::string_view reason);
};

/// `variables` are the arguments of `-i`. Throws a usage Failure whose cause starts with "FILE:LINE: ".
JobFile load_job_file(const std::filesystem::path& path, std::span<const std::string> variables,
                      const JobGrammar& grammar);

/// A job that no file holds, with default engine settings. Messages start with `origin` in place of "FILE:LINE".
JobFile make_job(std::string_view origin, const BlockDeclaration& source, std::span<const MapEntry> source_options,
                 const JobGrammar& grammar);

}  // namespace millrace
