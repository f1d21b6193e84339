add_library(fmt_instances STATIC EXCLUDE_FROM_ALL fmt_instances.cpp)
target_link_libraries(model PUBLIC $<$<CXX_COMPILER_ID:Clang>:fmt_instances>)
