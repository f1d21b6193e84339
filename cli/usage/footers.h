#pragma once

// What each command's help says below its options; see CommandOutline::notes. Indented lines must fit 80 columns.

namespace millrace::footers {

constexpr const char* program =
    "A job is a HOCON file with one source and any number of sinks. It copies the rows that exist and then streams "
    "their changes. Data goes to standard output, and the log to standard error."
    R"(
Examples:
  millrace tail 'cdc@tcp(db:3306)/shop' --password-file secret
  millrace check shop.conf && millrace run shop.conf
  millrace help verify
Exit status:
  0  Finished, or stopped by SIGINT or SIGTERM
  1  Failed, or not all was compared; another try may help
  2  Bad usage or job file
  3  The pre-check failed
  4  verify or cutover found differences
  5  Stopped on something that needs a person; the message has the remedy)";

constexpr const char* run =
    "SIGINT and SIGTERM finish the commit in hand, and kill -9 loses nothing either. Lost connections are retried."
    R"(
Examples:
  millrace run shop.conf
  millrace run shop.conf -i HOST=db2 --listen 127.0.0.1:9464)";

constexpr const char* check =
    "Each item passes, warns or fails, and has its remedy. The exit status is 3 if one fails."
    R"(
Example:
  millrace check shop.conf)";

constexpr const char* tail =
    "Each change is a line of JSON. Other users of the machine can see a command line, so prefer --password-file."
    R"(
Examples:
  millrace tail 'cdc@tcp(db:3306)/shop' --password-file secret
  millrace tail mysql://cdc:secret@db/shop orders items | jq .after)";

constexpr const char* verify =
    "It lists the keys of the rows that differ, and then exits with 4."
    R"(
Examples:
  millrace verify shop.conf
  millrace verify shop.conf --tables shop.orders --repair)";

constexpr const char* cutover =
    "It delivers the last changes, verifies the target, raises its AUTO_INCREMENT values and stops the job. If rows "
    "differ, it exits with 4 instead."
    R"(
Example:
  millrace cutover shop.conf --reverse back.conf)";

constexpr const char* import =
    "What cannot be carried over is named on standard error."
    R"(
Examples:
  millrace import debezium connector.json --offsets offsets.dat > shop.conf
  millrace import redpanda pipeline.yaml > shop.conf)";

constexpr const char* state =
    "Stop a job in a file before you change its position. A node does that by itself."
    R"(
Example:
  millrace state show shop.conf)";

constexpr const char* state_set =
    "Give one of --gtid, --file, --timestamp, --offsets and --from. With none, the job keeps its position and accepts "
    "its sinks' output as it now is, as after you have rotated a file."
    R"(
Examples:
  millrace state set shop.conf --file binlog.000042 --pos 157
  millrace state set orders.conf --offsets orders-0=1200,orders-1=980)";

constexpr const char* resnapshot =
    "The copy is made when the job next runs. Without --tables, this is also the way out of a purged binlog."
    R"(
Example:
  millrace resnapshot shop.conf --tables shop.orders)";

constexpr const char* skip =
    "The row, record or statement is kept whole, and `dead-letters` lists it."
    R"(
Example:
  millrace skip shop.conf && millrace run shop.conf)";

constexpr const char* node =
    "The node serves on 127.0.0.1:7070 unless its file says otherwise, and logs where its token is. With "
    "etcd.endpoints it joins a cluster."
    R"(
Example:
  echo 'node { allow.env = [MYSQL_PASSWORD] }' > node.conf
  millrace node node.conf)";

constexpr const char* drain =
    "It returns once the jobs have moved, and names any that no other node can take."
    R"(
Example:
  millrace node drain a --node https://b.example.com:7070 --token-file token)";

constexpr const char* job =
    "With --node, the commands check, verify, cutover, state, resnapshot, skip and dead-letters take a job's name too."
    R"(
Example:
  export MILLRACE_TOKEN_FILE=/var/lib/millrace/state/token
  millrace job apply shop.conf && millrace job wait shop)";

constexpr const char* job_apply =
    "The job's name is its job.name, or else its file's. Status 0 means that it is stored; it starts after that."
    R"(
Example:
  millrace job apply shop.conf -i HOST=db2)";

constexpr const char* job_wait =
    "Later writes do not prolong the wait. The exit status is 1 at the time-out, and 5 if the job is paused or needs "
    "a person."
    R"(
Example:
  millrace job wait shop --timeout 600)";

}  // namespace millrace::footers
