# The program with crash points and a faulty disk. Only the files that have points are compiled again: the linker takes
# those objects in place of the libraries' own.
execute_process(
  COMMAND grep -rl --include=*.cpp --exclude-dir=build --exclude-dir=tests "crash_point(" ${PROJECT_SOURCE_DIR}
  OUTPUT_VARIABLE files_with_points OUTPUT_STRIP_TRAILING_WHITESPACE)
string(REPLACE "\n" ";" files_with_points "${files_with_points}")
list(SORT files_with_points)
# A new point needs a line there, which has the files sought again.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS crash_points.py)

add_library(fault_hooks OBJECT EXCLUDE_FROM_ALL crash_point.cpp faulty_disk.cpp)
target_compile_definitions(fault_hooks PUBLIC MILLRACE_CRASH_POINTS)
target_link_libraries(fault_hooks PRIVATE model)

add_executable(millrace_crashable EXCLUDE_FROM_ALL ${files_with_points} $<TARGET_OBJECTS:millrace>)
target_link_libraries(millrace_crashable PRIVATE fault_hooks $<TARGET_PROPERTY:millrace,LINK_LIBRARIES>)
target_link_options(millrace_crashable PRIVATE -Wl,--wrap=write,--wrap=fsync,--wrap=fdatasync)
# Lint sees those files once, as the program has them.
set_target_properties(millrace_crashable PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} EXPORT_COMPILE_COMMANDS OFF)
