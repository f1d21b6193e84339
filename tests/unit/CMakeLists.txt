find_package(GTest REQUIRED)

# One program a folder, so that a change relinks and reruns little.
add_custom_target(unit_tests)
foreach(folder model codecs config state transforms connectors actors operations node cli)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(sources)
    add_executable(${folder}_test ${sources})
    target_link_libraries(${folder}_test PRIVATE ${folder} GTest::gmock GTest::gtest_main)
    target_compile_definitions(${folder}_test PRIVATE MILLRACE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    # Optimising test bodies only slows the build.
    target_compile_options(${folder}_test PRIVATE -O0)
    add_test(NAME ${folder} COMMAND ${folder}_test --gtest_brief=1)
    add_dependencies(unit_tests ${folder}_test)
  endif()
endforeach()
