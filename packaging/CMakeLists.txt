# What `cmake --install` installs, and so what the Debian package holds.
include(GNUInstallDirs)

install(TARGETS millrace COMPONENT program)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME support)
install(FILES ../README.md ../CHANGELOG.md ../LICENSE TYPE DOC)
install(DIRECTORY ../docs TYPE DOC)
install(DIRECTORY ../config/examples DESTINATION ${CMAKE_INSTALL_DOCDIR}/config)
# Also where the manual's links lead. Slim container images keep only the first.
foreach(folder IN ITEMS ${CMAKE_INSTALL_DATADIR}/millrace ${CMAKE_INSTALL_DOCDIR})
  install(FILES ../grafana/dashboard.json ../grafana/alerts.yml DESTINATION ${folder}/grafana)
endforeach()

# The notices of all code that is compiled in, be it from an archive or from headers.
set(notices librocksdb-dev libgrpc++-dev libgrpc-dev libabsl-dev libc-ares-dev libjemalloc-dev libcaf-dev libcli11-dev
  libdragonbox-dev libfmt-dev libprotozero-dev libsimde-dev libsimdjson-dev libxxhash-dev nlohmann-json3-dev)
list(TRANSFORM notices REPLACE ".+" "\\0=/usr/share/doc/\\0/copyright")
find_file(RDKAFKA_NOTICES NAMES LICENSES.txt copyright NO_DEFAULT_PATH
  PATHS ${RDKAFKA_PREFIX}/share/doc/librdkafka /usr/share/doc/librdkafka-dev)
# conda keeps a package's licence in its cache, not with its files.
file(GLOB conda_record ${MYSQLCLIENT_PREFIX}/conda-meta/mysql-devel-*.json)
if(conda_record)
  file(READ ${conda_record} conda_record)
  string(JSON unpacked GET "${conda_record}" extracted_package_dir)
endif()
find_file(MYSQLCLIENT_NOTICES NAMES LICENSE copyright NO_DEFAULT_PATH
  PATHS ${unpacked}/info/licenses ${MYSQLCLIENT_PREFIX} /usr/share/doc/libmysqlclient-dev)
list(APPEND notices librdkafka=${RDKAFKA_NOTICES} libmysqlclient=${MYSQLCLIENT_NOTICES})

configure_file(install_generated.cmake.in install_generated.cmake @ONLY)
install(SCRIPT ${CMAKE_CURRENT_BINARY_DIR}/install_generated.cmake)
