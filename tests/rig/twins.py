"""Compares the definitions of a source's tables with those of its target."""

import re

from rig.mirror import assert_same, tables_of
from rig.session import Database, quote_name


def printed(db: Database, table: str) -> str:
    """SHOW CREATE TABLE without the counter, which a source also advances for rows that it rolls back."""
    text = db.sql(f"SHOW CREATE TABLE {quote_name(table)}")[0][1]
    return re.sub(r" AUTO_INCREMENT=\d+", "", text.decode("latin1") if isinstance(text, bytes) else text)


def _loosely(db: Database, table: str) -> object:
    """Without what tells only how a column came to be, such as whether it named its collation."""
    columns, _, options = printed(db, table).rpartition("\n)")
    history = r" CHARACTER SET \w+| COLLATE \w+| DEFAULT NULL| /\*!50606 COLUMN_FORMAT \w+ \*/"
    collations = {name: collation for name, _, collation, *_ in db.sql(f"SHOW FULL COLUMNS FROM {quote_name(table)}")}
    lines = re.sub(history, "", columns).splitlines()
    # The server's order of unique keys depends on the steps by which it came to them.
    unique = {line.rstrip(",") for line in lines if line.startswith("  UNIQUE KEY")}
    return [line for line in lines if line.rstrip(",") not in unique], unique, options, collations


def assert_twins(source: Database, target: Database, *tables: str, exact: bool = True) -> None:
    """The target has just `tables`, or else just the source's, with equal definitions and rows."""
    names = sorted(tables) or tables_of(source)
    assert tables_of(target) == names
    for name in names:
        wanted, found = printed(source, name), printed(target, name)
        same = found == wanted or (not exact and _loosely(target, name) == _loosely(source, name))
        assert same, f"the target has\n{found}\nand the source\n{wanted}"
    assert_same(source, target, *names)


class Fuse:
    """Makes a job's marks and notes unwritable once DDL has changed the target, as if the job had died just then."""

    def __init__(self, own: Database, target: Database) -> None:
        self._own = own
        self._state = f"""MD5(CONCAT_WS(' ',
            (SELECT SUM(CRC32(CONCAT(name, table_id))) FROM information_schema.innodb_tables
             WHERE name LIKE '{target.name}/%'),
            (SELECT SUM(CRC32(CONCAT(table_name, table_comment))) FROM information_schema.tables
             WHERE table_schema = '{target.name}'),
            (SELECT SUM(CRC32(CONCAT(table_name, column_name, ordinal_position))) FROM information_schema.columns
             WHERE table_schema = '{target.name}'),
            (SELECT COUNT(*) FROM information_schema.statistics WHERE table_schema = '{target.name}'),
            (SELECT COUNT(*) FROM information_schema.table_constraints WHERE table_schema = '{target.name}')))"""
        own.sql(f"CREATE TABLE fuse (state CHAR(32) CHARACTER SET ascii) SELECT {self._state} AS state")
        own.sql(
            f"CREATE TRIGGER blow BEFORE UPDATE ON marks FOR EACH ROW IF (SELECT state FROM fuse) <> {self._state} THEN"
            " SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'the fuse has blown'; END IF"
        )

    def reset(self) -> None:
        assert self._own.value(f"SELECT state <> {self._state} FROM fuse"), "the job has made no headway"
        self._own.sql(f"UPDATE fuse SET state = {self._state}")
