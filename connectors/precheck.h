#pragma once

#include "connectors/job.h"
#include "model/report.h"
#include "state/mark_store.h"

namespace millrace {

/// Each lane's mark as its sink has it, since the state folder may be new here, or long out of date. It is the stored
/// one where the sink cannot tell.
Marks current_marks(const Job& job, Marks stored);

/// What must hold before a job starts: of the source, of each sink, and of the stored marks. Writes nothing.
Report precheck(const Job& job, const Marks& in_folder);

/// Adds whether each lane can go on from its position. A run leaves that to its readers.
void check_positions(const Job& job, const Marks& stored, Report& report);

}  // namespace millrace
