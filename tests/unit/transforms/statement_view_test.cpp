#include "transforms/statements/statement_view.h"

#include <gtest/gtest.h>

namespace millrace {
namespace {

TEST(StatementView, TellsWhichStatementsRemoveRows) {
  const auto table = std::make_shared<Table>();
  table->name = {"d", "t"};
  const auto removes = [&](std::string_view sql) {
    return removes_rows({.table = table.get(), .sql = sql, .operation = Operation::ddl});
  };
  for (const char* sql : {"DROP TABLE t", "DROP DATABASE d", "RENAME TABLE t TO u", "ALTER TABLE t RENAME TO u",
                          "TRUNCATE t", "ALTER TABLE t DROP PARTITION p", "CREATE OR REPLACE TABLE t (a INT)"}) {
    EXPECT_TRUE(removes(sql)) << sql;
  }
  for (const char* sql : {"ALTER TABLE t ADD a INT", "CREATE TABLE t (a INT)", "DROP INDEX i ON t", "DROP USER u"}) {
    EXPECT_FALSE(removes(sql)) << sql;
  }
}

}  // namespace
}  // namespace millrace
