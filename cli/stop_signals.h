#pragma once

namespace millrace {

/// Keeps SIGINT and SIGTERM for `await_stop_signal`. Call it before any thread starts.
void block_stop_signals();
void await_stop_signal();

}  // namespace millrace
