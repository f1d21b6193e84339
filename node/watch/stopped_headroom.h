#pragma once

#include <thread>

namespace millrace {

class JobHost;

/// Keeps the headroom of paused and failed jobs known, since those are the jobs that lose their place in a binlog.
/// `host` must outlive the thread.
std::jthread watch_stopped_headroom(const JobHost& host);

}  // namespace millrace
