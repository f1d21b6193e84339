#pragma once

#include <string>

#include "model/mark.h"
#include "model/source.h"

// An at-least-once sink cannot take back what it sent after its mark. If its run is cut off, it may have rows that the
// copy, by the mark, has yet to reach, and the source would pass their deletion over.

namespace millrace {

/// The entry of such a sink's mark from a run's first commit to its last.
inline constexpr const char* open_run_key = "open";

/// If `mark` has that entry, removes it and starts the unfinished tables again.
void restart_cut_copies(const Source& source, const std::string& lane, Mark& mark);

/// Like `Source::move`, but the next run still learns that the last one was cut off.
void move_position(const Source& source, Mark& mark, const PositionChoice& choice);

}  // namespace millrace
