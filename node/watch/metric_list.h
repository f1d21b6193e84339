#pragma once

#include <string_view>

namespace millrace {

/// A name that ends in "_total" is a counter's, and any other a gauge's.
struct Metric {
  std::string_view name;
  std::string_view help;
};

namespace metrics {

// Of a job.
inline constexpr Metric job_state{"millrace_job_state", "1 for the state that the job is in."};

// Of each of its sinks.
inline constexpr Metric rows{"millrace_rows_total", "Changes that the sink has committed."};
inline constexpr Metric bytes{"millrace_bytes_total", "Bytes of records that the sink has committed."};
inline constexpr Metric commits{"millrace_commits_total", "Commits of the sink."};
inline constexpr Metric errors{"millrace_errors_total", "Restarts, dead letters and failures that ended a run."};
inline constexpr Metric dead_letters{"millrace_dead_letters_total", "Changes that were set aside as dead letters."};
inline constexpr Metric restarts{"millrace_restarts_total", "Times that a connection was lost or refused."};
inline constexpr Metric sink_up{"millrace_sink_up", "1 while changes can flow to the sink."};
inline constexpr Metric lag{"millrace_lag_seconds", "How far the sink is behind the source."};
inline constexpr Metric checkpoint_age{"millrace_checkpoint_age_seconds",
                                       "Time since the sink's position was committed, or found to be current."};
inline constexpr Metric headroom{"millrace_binlog_headroom_seconds",
                                 "How long the source will still keep what the sink needs next."};
inline constexpr Metric stage_time{"millrace_stage_seconds_total", "Time spent in each stage, over all its threads."};
inline constexpr Metric in_flight{"millrace_in_flight_bytes", "Bytes of batches between the reader and the sink."};
inline constexpr Metric copy_tables_left{"millrace_copy_tables_left", "Tables that have yet to be copied."};
inline constexpr Metric copy_rows{"millrace_copy_rows", "Rows copied of the table being copied."};
inline constexpr Metric copy_estimate{"millrace_copy_estimated_rows", "About how many rows that table has."};
inline constexpr Metric copy_time_left{"millrace_copy_seconds_left", "About how long that table will take."};
inline constexpr Metric table_rows{"millrace_table_rows_total", "Committed changes of a table."};
inline constexpr Metric table_bytes{"millrace_table_bytes_total", "Their bytes, as the source sent them."};
inline constexpr Metric table_errors{"millrace_table_errors_total",
                                     "Changes of a table that were set aside or stopped the job."};

// Of a node.
inline constexpr Metric node_info{"millrace_node_info", "1, with the node's id."};
inline constexpr Metric node_units{"millrace_node_units", "Jobs, and parts of spread jobs, on this node."};
inline constexpr Metric node_capacity{"millrace_node_capacity", "How many of them can run within the node's memory."};
inline constexpr Metric cluster_nodes{"millrace_cluster_nodes", "Nodes in each state, as this one sees them."};
inline constexpr Metric records_up{"millrace_records_up", "0 while the node does not reach etcd."};
inline constexpr Metric alerts_firing{"millrace_alerts_firing",
                                      "Alerts that fire for the jobs that this node watches."};
inline constexpr Metric alert_messages{"millrace_alert_messages_total", "Messages to a contact, by outcome."};

// Of the process.
inline constexpr Metric build_info{"millrace_build_info", "1, with the program's version."};
inline constexpr Metric cpu{"process_cpu_seconds_total", "Processor time used."};
inline constexpr Metric memory{"process_resident_memory_bytes", "Memory in use."};
inline constexpr Metric start_time{"process_start_time_seconds", "When it started, in seconds since 1970."};

}  // namespace metrics
}  // namespace millrace
