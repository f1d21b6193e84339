cmake_minimum_required(VERSION 3.22)
project(millrace VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
# On Arm, a char is signed and a product is rounded before it is added, as on x86-64.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  add_compile_options(-fsigned-char -ffp-contract=off)
endif()
# GNU ld 2.40 links the static librdkafka into a program that crashes in init_transactions.
add_link_options(-fuse-ld=mold -Wl,--as-needed)

include(cmake/embed.cmake)
include(cmake/libraries.cmake)

# One library a folder. A folder may use only those listed before it.
function(millrace_folder folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${folder} STATIC ${sources})
  target_include_directories(${folder} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${folder} PUBLIC ${ARGN})
endfunction()

millrace_folder(model fmt::fmt nlohmann_json::nlohmann_json PkgConfig::base64)
millrace_folder(codecs model nlohmann_json::nlohmann_json PkgConfig::deflate PkgConfig::zstd PkgConfig::simdjson
  PkgConfig::base64 dragonbox::dragonbox abseil PkgConfig::xxhash)
millrace_folder(config codecs PkgConfig::re2 yaml-cpp)
millrace_folder(state config rocksdb OpenSSL::Crypto)
millrace_folder(transforms state)
millrace_folder(connectors transforms mysqlclient rdkafka grpc curl)
millrace_folder(actors connectors caf)
millrace_folder(operations actors)
millrace_folder(node operations prometheus-cpp::core Boost::headers)
embed_folder(node openapi_parts node/api/openapi)
embed_folder(node console_files node/console/assets)
set_source_files_properties(node/version.cpp PROPERTIES COMPILE_DEFINITIONS MILLRACE_VERSION="${PROJECT_VERSION}")
millrace_folder(cli node CLI11::CLI11)

# See connectors/mysql/unused_roots.h.
target_link_options(connectors INTERFACE -Wl,--wrap=SSL_CTX_set_default_verify_paths)

add_executable(millrace cli/main.cpp)
# Unlike the C library's allocator, it is quick to free on another thread, as librdkafka does for each record; and it
# costs little for each of a node's threads. A sanitizer brings its own.
if(NOT CMAKE_BUILD_TYPE STREQUAL Sanitized)
  target_link_libraries(millrace PRIVATE ${JEMALLOC_LIBRARY})
endif()
target_link_libraries(millrace PRIVATE cli)

add_subdirectory(packaging)
add_subdirectory(bench)

option(MILLRACE_TESTS "Build the unit tests" ON)
if(MILLRACE_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
  add_subdirectory(tests/chaos)
  add_subdirectory(tests/fuzz)
  add_subdirectory(tests/sanitize)
endif()
