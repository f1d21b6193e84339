# The program with its crash points. Only the files that have any are compiled again: the linker takes those objects
# in place of the libraries' own.
execute_process(
  COMMAND grep -rl --include=*.cpp --exclude-dir=build --exclude-dir=tests "crash_point(" ${PROJECT_SOURCE_DIR}
  OUTPUT_VARIABLE files_with_points OUTPUT_STRIP_TRAILING_WHITESPACE)
string(REPLACE "\n" ";" files_with_points "${files_with_points}")
list(SORT files_with_points)
# A new point needs a line there, which has the files sought again.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS crash_points.py)

add_executable(millrace_crashable EXCLUDE_FROM_ALL crash_point.cpp ${files_with_points} $<TARGET_OBJECTS:millrace>)
target_compile_definitions(millrace_crashable PRIVATE MILLRACE_CRASH_POINTS)
target_link_libraries(millrace_crashable PRIVATE $<TARGET_PROPERTY:millrace,LINK_LIBRARIES>)
set_target_properties(millrace_crashable PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} EXPORT_COMPILE_COMMANDS OFF)
