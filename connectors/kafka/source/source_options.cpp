#include "connectors/kafka/source/format_options.h"
#include "connectors/kafka/source/source_config.h"

namespace millrace {
namespace {

std::vector<Option> topic_options() {
  return {
      {.name = "topic",
       .type = OptionType::list,
       .help = "The topics, or with `pattern` a regular expression for their whole names.",
       .aliases = {"topics"}},
      {.name = "pattern",
       .type = OptionType::boolean,
       .fallback = "false",
       .help = "`topic` is a regular expression. It never matches Kafka's own topics or a marks topic."},
      {.name = "start_mode",
       .type = OptionType::choice,
       .help = "Where a first start begins. By default it follows from the options below; without those it is "
               "`group_offsets` if `consumer.group` is set, and else `earliest`.",
       .choices = {"earliest", "latest", "group_offsets", "specific_offsets", "timestamp"}},
      {.name = "start_mode.offset",
       .type = OptionType::integer,
       .help = "For `specific_offsets`: the first offset to read in every partition."},
      {.name = "start_mode.offsets",
       .type = OptionType::map,
       .help = "For `specific_offsets`: `TOPIC-PARTITION = OFFSET`. Other partitions start at `start_mode.offset`, or "
               "else at their beginning."},
      {.name = "start_mode.timestamp",
       .type = OptionType::integer,
       .help = "For `timestamp`: milliseconds since 1970."},
      {.name = "start_mode.end_timestamp",
       .type = OptionType::integer,
       .help = "With `job.mode = BATCH`: each partition ends before its first record of this time or later."},
  };
}

std::vector<Option> reading_options() {
  return {
      {.name = "tables_configs",
       .type = OptionType::blocks,
       .help = "Instead of `topic`: blocks with their own topics, start and format.",
       .aliases = {"table_list"},
       .members = joined({topic_options(), message_format_options()})},
      {.name = "consumer.group",
       .help = "The group to which committed offsets are copied. By default `millrace-` and the job's name."},
      {.name = "commit_on_checkpoint",
       .type = OptionType::boolean,
       .fallback = "true",
       .help = "Copies the offsets that every sink has committed to the group, for lag monitors."},
      {.name = "partition-discovery.interval-millis",
       .type = OptionType::integer,
       .fallback = "2000",
       .help = "How often to look for new topics and partitions. With -1 they wait for the next start.",
       .least = -1,
       .most = int64_t{1} << 40},
      {.name = "format_error_handle_way",
       .type = OptionType::choice,
       .fallback = "fail",
       .help = "With `skip`, a record that cannot be decoded becomes a dead letter.",
       .choices = {"fail", "skip"}},
      {.name = "whole_transactions",
       .type = OptionType::boolean,
       .fallback = "true",
       .help = "Restores the order and the transactions of a Millrace producer from its headers. Turn it off for "
               "topics that another program has filtered or copied."},
      {.name = "partitioned_by_key",
       .type = OptionType::boolean,
       .fallback = "false",
       .help = "The producer chooses partitions by the primary key, the table or the database alone. A [spread "
               "job](failover.md#spread-jobs) needs this, unless the producer is Millrace."},
      {.name = "schema_wait",
       .type = OptionType::duration,
       .fallback = "15s",
       .help = "How long a row that the target has no room for waits for DDL on another partition.",
       .most = int64_t{1} << 40},
      {.name = "ignore_no_leader_partition",
       .type = OptionType::boolean,
       .fallback = "false",
       .help = "The job waits for a partition without a leader. `true` is refused."},
      {.name = "is_native",
       .type = OptionType::boolean,
       .fallback = "false",
       .help = "Records become rows by their `format`. `true` is refused."},
      {.name = "poll.timeout", .help = "Records are passed on as soon as they arrive.", .support = Support::foreign},
      {.name = "reader_cache_queue_size",
       .help = "`env.engine.memory` bounds what is read ahead.",
       .support = Support::foreign},
  };
}

}  // namespace

std::vector<Option> kafka_source_options() {
  return joined({kafka_client_options(), topic_options(), message_format_options(), reading_options()});
}

}  // namespace millrace
