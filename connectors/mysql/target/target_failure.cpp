#include "connectors/mysql/target/target_failure.h"

#include <mysql/mysqld_error.h>

namespace millrace {

MysqlFailure as_target_failure(const MysqlFailure& failure) {
  const auto advised = [&](Fault fault, std::string_view remedy) {
    return MysqlFailure(failure.code(), {fault, failure.cause(), std::string(remedy)});
  };
  switch (failure.code()) {
    case ER_OPTION_PREVENTS_STATEMENT:
    case ER_READ_ONLY_MODE:
    case ER_CANT_EXECUTE_IN_READ_ONLY_TRANSACTION: return advised(Fault::transient, "make the target writable");
    case ER_LOCK_WAIT_TIMEOUT:
    case ER_LOCK_DEADLOCK: return advised(Fault::transient, "end the sessions that lock the target's tables");
    case ER_RECORD_FILE_FULL:
    case ER_DISK_FULL_NOWAIT: return advised(Fault::environment, "make room on the target, then run the job again");
    case ER_NO_SUCH_TABLE:
    case ER_BAD_FIELD_ERROR:
    case ER_KEY_DOES_NOT_EXITS:
      return advised(Fault::blocked, "the table was changed on the target; `millrace check` names the difference");
    case ER_DBACCESS_DENIED_ERROR:
    case ER_TABLEACCESS_DENIED_ERROR:
    case ER_COLUMNACCESS_DENIED_ERROR:
      return advised(Fault::blocked, "grant that to the sink's user; `millrace check` lists what it lacks");
    default: return failure;
  }
}

MysqlFailure altered_outside(const TableName& table) {
  return {0, {Fault::transient, "the target's table " + table.dotted() + " was altered, and not by the job"}};
}

}  // namespace millrace
