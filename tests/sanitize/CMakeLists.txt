add_library(fmt_instances STATIC EXCLUDE_FROM_ALL fmt_instances.cpp)
target_link_libraries(model PUBLIC $<$<CXX_COMPILER_ID:Clang>:fmt_instances>)

add_executable(mistakes EXCLUDE_FROM_ALL mistakes.cpp)

add_library(leak_check STATIC EXCLUDE_FROM_ALL leak_check.cpp)
target_link_options(leak_check INTERFACE -Wl,--wrap=_Exit)
if(CMAKE_CXX_FLAGS_SANITIZED MATCHES address)
  target_link_libraries(cli PUBLIC leak_check)
  target_link_libraries(mistakes PRIVATE leak_check)
endif()
