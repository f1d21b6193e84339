# Finds every library that Millrace links. All but two are Debian packages.

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(ZLIB REQUIRED)
find_package(fmt REQUIRED)
find_package(dragonbox REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_library(JEMALLOC_LIBRARY libjemalloc_pic.a REQUIRED)
find_package(yaml-cpp REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
find_package(prometheus-cpp REQUIRED)
pkg_check_modules(deflate REQUIRED IMPORTED_TARGET libdeflate)
pkg_check_modules(simdjson REQUIRED IMPORTED_TARGET simdjson)
pkg_check_modules(base64 REQUIRED IMPORTED_TARGET stringencoders)
find_path(SIMDE_INCLUDE_DIR simde/x86/sse2.h REQUIRED)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
find_package(Boost 1.81 REQUIRED CONFIG)

# Declares target `name` for a library that ships no usable CMake or pkg-config file.
function(plain_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "HEADER;PREFIX" "FILES;NEEDS")
  find_path(${name}_INCLUDE_DIR ${arg_HEADER} HINTS ${arg_PREFIX}/include REQUIRED)
  find_library(${name}_LIBRARY NAMES ${arg_FILES} HINTS ${arg_PREFIX}/lib REQUIRED)
  add_library(${name} INTERFACE IMPORTED)
  target_include_directories(${name} INTERFACE ${${name}_INCLUDE_DIR})
  target_link_libraries(${name} INTERFACE ${${name}_LIBRARY} ${arg_NEEDS} Threads::Threads ${CMAKE_DL_LIBS})
endfunction()

plain_library(caf HEADER caf/all.hpp FILES caf_core)
# Linked statically, since resolving its symbols takes a third of the program's start-up time.
plain_library(rocksdb HEADER rocksdb/db.h FILES librocksdb.a NEEDS snappy bz2 lz4 ZLIB::ZLIB PkgConfig::zstd)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)
# So are gRPC and Abseil, which come as dozens of libraries.
pkg_check_modules(rpc REQUIRED grpc++ absl_flat_hash_map)
list(REMOVE_DUPLICATES rpc_STATIC_LIBRARIES)
list(FILTER rpc_STATIC_LIBRARIES INCLUDE REGEX "^(grpc|gpr|upb|address_sorting|cares|absl_)")
list(TRANSFORM rpc_STATIC_LIBRARIES REPLACE "(.+)" "-l:lib\\1.a")
set(abseil_parts ${rpc_STATIC_LIBRARIES})
list(FILTER abseil_parts INCLUDE REGEX absl_)
plain_library(abseil HEADER absl/time/time.h FILES libabsl_base.a NEEDS ${abseil_parts})
plain_library(grpc HEADER grpcpp/grpcpp.h FILES libgrpc++.a
  NEEDS ${rpc_STATIC_LIBRARIES} PkgConfig::re2 OpenSSL::SSL ZLIB::ZLIB)

# Debian 12 has neither Oracle's client nor a librdkafka that can log in to Kafka 4 with SCRAM.
# ./dev passes the folders that it installed them in; left empty, the system's are used.
set(MYSQLCLIENT_PREFIX "$ENV{MYSQLCLIENT_PREFIX}" CACHE PATH "Folder with Oracle's libmysqlclient in lib/ and include/")
set(RDKAFKA_PREFIX "$ENV{RDKAFKA_PREFIX}" CACHE PATH "Folder with librdkafka 2.6.1 or later in lib/ and include/")
plain_library(mysqlclient HEADER mysql/mysql.h FILES libmysqlclient.a mysqlclient PREFIX "${MYSQLCLIENT_PREFIX}"
  NEEDS OpenSSL::SSL ZLIB::ZLIB PkgConfig::zstd resolv)
plain_library(rdkafka HEADER librdkafka/rdkafka.h FILES librdkafka.a rdkafka PREFIX "${RDKAFKA_PREFIX}"
  NEEDS OpenSSL::SSL ZLIB::ZLIB PkgConfig::zstd lz4 sasl2 curl)
