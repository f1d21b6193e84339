#pragma once

namespace millrace {

/// Names an instant at which a test may kill or freeze the process. Only the tests' own program has any: see
/// tests/chaos. Call it from .cpp files alone, with a literal.
#ifdef MILLRACE_CRASH_POINTS
void crash_point(const char* name);
#else
inline void crash_point(const char* /*name*/) {}
#endif

}  // namespace millrace
