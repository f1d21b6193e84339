add_executable(server_limit EXCLUDE_FROM_ALL peers/server_limit.cpp)
target_link_libraries(server_limit PRIVATE mysqlclient)

add_executable(read_records EXCLUDE_FROM_ALL peers/read_records.cpp)
target_link_libraries(read_records PRIVATE codecs)

add_executable(vstream_limit EXCLUDE_FROM_ALL peers/vstream_limit.cpp)
target_link_libraries(vstream_limit PRIVATE connectors)

add_executable(placing EXCLUDE_FROM_ALL placing.cpp)
target_link_libraries(placing PRIVATE node)
