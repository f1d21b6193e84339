#include "config/env_block.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "config/declaring.h"
#include "config/quantity.h"
#include "model/cores.h"

namespace millrace {
namespace {

constexpr int64_t most_default_threads = 8;
/// A lane needs one batch to fill while another is written.
constexpr int64_t least_batches_per_sink = 2;
constexpr int64_t least_batch_bytes = int64_t{1} << 10;

std::vector<Option> job_options() {
  return {
      {.name = "job.name",
       .help = "The job's identity, under which its position is kept. The default is the file's name less its "
               "extension."},
      {.name = "job.mode",
       .type = OptionType::choice,
       .fallback = "STREAMING",
       .help = "`BATCH` stops at the end of the source as it was when the job started.",
       .choices = {"STREAMING", "BATCH"}},
      {.name = "parallelism",
       .type = OptionType::integer,
       .help = "How many readers may copy existing rows. The log has one reader for each sink, whatever this says.",
       .least = 1,
       .most = 1024},
      {.name = "spread",
       .type = OptionType::boolean,
       .fallback = "false",
       .help = "In a cluster, runs the partitions or shards of a Kafka or Vitess source on several nodes. Order then "
               "holds only within each: see [Spread jobs](failover.md#spread-jobs)."},
      {.name = "read_limit.rows_per_second",
       .type = OptionType::integer,
       .fallback = "0",
       .help = "The most rows to read in a second, for each sink. 0 is no limit."},
      {.name = "read_limit.bytes_per_second",
       .type = OptionType::size,
       .fallback = "0",
       .help = "The most bytes to read in a second, for each sink. 0 is no limit."},
  };
}

std::vector<Option> engine_options() {
  return {
      {.name = "engine.memory",
       .type = OptionType::size,
       .fallback = "32MiB",
       .help = "The bytes in flight between source and sinks, for the whole job.",
       .least = int64_t{1} << 20,
       .most = int64_t{1} << 40},
      {.name = "engine.batch_bytes",
       .type = OptionType::size,
       .fallback = "1MiB",
       .help = "The size of a full batch: its raw, decoded and encoded bytes together. `engine.memory` must hold two "
               "for each sink; the default shrinks to fit.",
       .least = least_batch_bytes,
       .most = int64_t{1} << 30},
      {.name = "engine.spill_bytes",
       .type = OptionType::size,
       .fallback = "16MiB",
       .help = "How much of an unfinished transaction is held in memory before it goes to the state folder. At most "
               "`engine.memory`; the default shrinks to fit.",
       .least = int64_t{1} << 10,
       .most = int64_t{1} << 40},
      {.name = "engine.threads",
       .type = OptionType::integer,
       .help = "The threads that decode and encode. The default is the number of usable cores, at most 8.",
       .least = 1,
       .most = 256},
  };
}

std::vector<Option> other_engines_options() {
  constexpr std::string_view commits_at_once = "Sinks commit as soon as they can, and each commit is a checkpoint.";
  constexpr std::string_view seatunnel_only = "It tunes SeaTunnel's own engine.";
  return {
      foreign_option("checkpoint", commits_at_once),
      foreign_option("min-pause", commits_at_once),
      foreign_option("sink.flush.interval", commits_at_once),
      foreign_option("job.retry", "Lost connections are retried without end, or as `connect.max-retries` says."),
      foreign_option("execution", "It tunes Flink."),
      foreign_option("flink", "It tunes Flink."),
      foreign_option("spark", "It tunes Spark."),
      foreign_option("jars", "Millrace runs no Java."),
      foreign_option("savemode.execute.location", seatunnel_only),
      foreign_option("tag_filter", seatunnel_only),
      foreign_option("custom_parameters", seatunnel_only),
      refused_option("shade.identifier", "Encoded passwords are not decoded. Use `password_file` or a variable."),
  };
}

/// The option's value. Over `room`, a default shrinks and the file's own value is a mistake.
size_t fitted(const Settings& env, std::string_view name, int64_t room, std::string_view rule) {
  const int64_t bytes = env.integer(name);
  if (bytes > room && env.has(name)) {
    env.reject(name,
               fmt::format("'{}' of {} does not fit 'engine.memory' of {}, which {}", name, spelled_size(bytes),
                           spelled_size(env.integer("engine.memory")), rule),
               fmt::format("lower it to {} or less, or raise engine.memory", spelled_size(room)));
  }
  return static_cast<size_t>(std::min(bytes, room));
}

EngineSettings read_engine(const Settings& env, size_t sinks) {
  const int64_t memory = env.integer("engine.memory");
  const int64_t batches = least_batches_per_sink * static_cast<int64_t>(sinks);
  const int64_t threads = env.has("engine.threads")
                              ? env.integer("engine.threads")
                              : std::min(static_cast<int64_t>(usable_cores()), most_default_threads);
  return {.memory = static_cast<size_t>(memory),
          .batch_bytes = fitted(env, "engine.batch_bytes", memory / batches, "must hold two batches for each sink"),
          .spill_bytes = fitted(env, "engine.spill_bytes", memory, "must be at least as large"),
          .threads = static_cast<size_t>(threads)};
}

}  // namespace

const BlockDeclaration& env_declaration() {
  static const BlockDeclaration declaration{
      .name = "env",
      .help = "Settings of the whole job. A usual job needs none of `engine`.",
      .options = joined({job_options(), engine_options(), other_engines_options()})};
  return declaration;
}

void JobFile::limit_memory(size_t bytes) {
  if (bytes >= engine.memory) return;
  // In proportion, since the chunks of a copy are counted in batches.
  const double share = static_cast<double>(bytes) / static_cast<double>(std::exchange(engine.memory, bytes));
  for (size_t* size : {&engine.batch_bytes, &engine.spill_bytes})
    *size = std::max<size_t>(static_cast<size_t>(static_cast<double>(*size) * share), least_batch_bytes);
}

void apply_env(const Settings& env, JobFile& job) {
  if (env.has("job.name")) job.name = env.text("job.name");
  if (job.name.empty()) env.reject("job.name", "'job.name' is empty", "give the job a name");
  job.spread = env.boolean("spread");
  job.bounded = env.text("job.mode") == "BATCH";
  const Settings& readers = job.source.settings.has("parallelism") ? job.source.settings : env;
  job.parallelism = static_cast<size_t>(readers.integer("parallelism"));
  job.rows_per_second = static_cast<uint64_t>(env.integer("read_limit.rows_per_second"));
  job.bytes_per_second = static_cast<uint64_t>(env.integer("read_limit.bytes_per_second"));
  job.engine = read_engine(env, job.sinks.size());
}

}  // namespace millrace
