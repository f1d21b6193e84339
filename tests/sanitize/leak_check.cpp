#include <sanitizer/lsan_interface.h>
#include <unistd.h>

/// The program ends by `_Exit`, which would pass over the search for leaks.
extern "C" [[noreturn]] void __wrap__Exit(int status) {  // NOLINT(readability-identifier-naming): the linker's name
  __lsan_do_leak_check();
  ::_exit(status);
}
