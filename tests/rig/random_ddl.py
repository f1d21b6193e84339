"""Random DDL in many spellings. The server refuses some of it, which is part of the test."""

import itertools
from random import Random

from rig.session import Database, quote_name

_NAMES = ["a", "b", "c", "D", "é", "first", "x y", "q`t", "1n", "charset", "Größe"]
_INDEX_NAMES = ["a", "b", "a_2", "k1", "k2"]
_COLLATIONS = {
    "latin1": "latin1_german1_ci",
    "utf8mb4": "utf8mb4_unicode_ci",
    "utf8": "utf8_unicode_ci",
    "gbk": "gbk_bin",
    "ascii": "ascii_bin",
    "binary": "`binary`",
}
_NUMBERS = (
    "TINYINT|TINYINT(1)|INT1|SMALLINT(4)|INT2|MEDIUMINT|MIDDLEINT|INT3|INT|INTEGER(11)|INT4|BIGINT|INT8|DECIMAL|DEC(7)|"
    "NUMERIC(12, 3)|FIXED(30,10)|FLOAT|FLOAT(24)|FLOAT(25)|FLOAT(7,2)|FLOAT4|FLOAT8|DOUBLE|DOUBLE PRECISION(9,1)|REAL"
)
_TEXTS = (
    "CHAR|CHAR(7)|CHARACTER(3)|VARCHAR(20)|CHAR VARYING(9)|CHARACTER VARYING(70)|VARCHARACTER(5)|TINYTEXT|TEXT|"
    "TEXT(70)|TEXT(20000)|MEDIUMTEXT|LONGTEXT|LONG|LONG VARCHAR|"
    "ENUM('p', 'q ', 'it''s')|SET('r','s','t')|ENUM('1', x'42', 'a\\\\b')"
)
_OTHERS = (
    "BOOL|BOOLEAN|BIT|BIT(9)|YEAR|YEAR(4)|DATE|TIME|TIME(3)|DATETIME|DATETIME(6)|TIMESTAMP|TIMESTAMP(2)|JSON|BINARY|"
    "BINARY(4)|VARBINARY(9)|TINYBLOB|BLOB|BLOB(200)|BLOB(70000)|MEDIUMBLOB|LONGBLOB|LONG VARBINARY|NCHAR(3)|"
    "NVARCHAR(4)|NATIONAL CHAR VARYING(5)|NCHAR VARCHAR(6)|CHAR(3) ASCII|CHAR(3) UNICODE|CHAR(3) BYTE|POINT|"
    "GEOMETRY|SERIAL|ENUM('é', '中', '?')"
)
_ATTRIBUTES = (
    "NOT NULL|NOT NULL|NULL|UNIQUE|UNIQUE KEY|NOT NULL UNIQUE|PRIMARY KEY|DEFAULT NULL|DEFAULT '1'|DEFAULT -1.5e0|"
    "COMMENT 'not null, (unique'|/*!80023 INVISIBLE */|/*!99999 UNSIGNED */|/* NOT NULL */|COLUMN_FORMAT FIXED|"
    "DEFAULT CURRENT_TIMESTAMP ON UPDATE NOW()|AUTO_INCREMENT UNIQUE|AS (1) STORED|GENERATED ALWAYS AS (1) VIRTUAL"
)
_OPTIONS = "ENGINE = InnoDB|COMMENT = 'charset gbk'|ROW_FORMAT = DYNAMIC|AUTO_INCREMENT = 5|STATS_PERSISTENT 1"
_MODES = ["", "STRICT_ALL_TABLES", "ANSI_QUOTES", "REAL_AS_FLOAT", "NO_BACKSLASH_ESCAPES"]
_VALUES = {
    "json": "'[1]'",
    "point": "POINT(1, 2)",
    "geometry": "POINT(3, 4)",
    "date": "'2027-01-02'",
    "datetime": "'2027-01-02 03:04:05.678'",
    "timestamp": "'2027-01-02 03:04:05.678'",
    "time": "'03:04:05.678'",
    "enum": "2",
    "set": "5",
}


class RandomDdl:
    """Makes statements for the tables that `db` has at the time. Each is meant for the session as it leaves it."""

    def __init__(self, db: Database, random: Random) -> None:
        self.db = db
        self.random = random
        self._numbers = itertools.count()
        self._ansi_quotes = False

    def tables(self) -> list[str]:
        return [name for (name,) in self.db.sql("SHOW TABLES")]

    def create(self) -> str:
        self._change_session()
        names = self.random.sample(_NAMES, self.random.randint(1, 6))
        elements = [f"{self._quote(name)} {self._column()}" for name in names]
        elements += [self._key(names) for _ in range(self.random.randint(0, 2))]
        options = f"{self._maybe(self._pick(_OPTIONS))} {self._maybe(self._table_charset())}"
        return f"CREATE TABLE {self._maybe('IF NOT EXISTS')} {self._new_table()} ({', '.join(elements)}) {options}"

    def change(self, table: str) -> str:
        self._change_session()
        columns = [name for name, *_ in self.db.sql(f"SHOW COLUMNS FROM {table}")]
        indexes = [row[2] for row in self.db.sql(f"SHOW INDEX FROM {table}")] or ["none"]
        if self.random.random() < 0.8:
            clauses = [self._clause(columns, indexes) for _ in range(self.random.choice([1, 1, 2, 3]))]
            return f"ALTER TABLE {table} {', '.join(clauses)}"
        other = self.random.choice(self.tables())
        statements = [
            f"CREATE {self._maybe('UNIQUE')} INDEX {self._name(_INDEX_NAMES)} ON {table} {self._parts(columns)}",
            f"DROP INDEX {self._name(indexes)} ON {table}",
            f"CREATE TABLE {self._new_table()} LIKE {table}",
            f"RENAME TABLE {table} TO spare, {other} TO {table}, spare TO {other}",
            f"ALTER DATABASE {self._maybe(self.db.name)} {self._table_charset()}",
            f"ALTER TABLE {table} RENAME {self._pick('TO|AS|')} {self._new_table()}, ADD z INT",
            f"DROP TABLE {table}",
        ]
        return self.random.choice(statements)

    def insert(self, table: str) -> str:
        """One row, in which neighbouring columns differ. Needs a lax `sql_mode`."""
        columns = self.db.sql(
            "SELECT column_name, data_type FROM information_schema.columns WHERE table_schema = DATABASE()"
            " AND table_name = %s AND COALESCE(generation_expression, '') = '' ORDER BY ordinal_position",
            (table,),
        )
        values = [_VALUES.get(kind, f"'{200 + n}.25é'") for n, (_, kind) in enumerate(columns)]
        return (
            f"INSERT INTO {table} ({', '.join(quote_name(name) for name, _ in columns)}) VALUES ({', '.join(values)})"
        )

    def _clause(self, columns: list[str], indexes: list[str]) -> str:
        old, new, word = self._name(columns), self._name(_NAMES), self._maybe("COLUMN")
        place = self._pick(f"||FIRST|AFTER {self._name(columns)}")
        clauses = [
            f"ADD {word} {new} {self._column()} {place}",
            f"ADD {word} ({new} {self._column()}, {self._name(_NAMES)} {self._column()})",
            f"MODIFY {word} {old} {self._column()} {place}",
            f"CHANGE {word} {old} {new} {self._column()} {place}",
            f"DROP {word} {old}",
            f"ADD {self._key(columns)}",
        ]
        rarer = [
            f"RENAME COLUMN {old} TO {new}",
            f"ALTER {word} {old} {self._pick('SET DEFAULT 1|DROP DEFAULT|SET INVISIBLE|SET VISIBLE')}",
            f"DROP {self._pick('INDEX|KEY|CONSTRAINT')} {self._name(indexes)}",
            "DROP PRIMARY KEY",
            f"RENAME INDEX {self._name(indexes)} TO {self._name(_INDEX_NAMES)}",
            f"CONVERT TO {self._charset()}",
            self._table_charset(),
            self._pick(_OPTIONS + "|FORCE|ALGORITHM = COPY"),
        ]
        return self.random.choice(clauses * 2 + rarer)

    def _column(self) -> str:
        types = [
            f"{self._pick(_NUMBERS)} {self._pick('||SIGNED|UNSIGNED|ZEROFILL')}",
            f"{self._pick(_TEXTS)} {self._pick(f'||BINARY|{self._charset()}|{self._collation()}')}",
            self._pick(_OTHERS),
        ]
        kind, attribute = self.random.choice(types), self._maybe(self._pick(_ATTRIBUTES))
        # The server takes a shape that is generated from a number, but can then read no row.
        return kind if kind in ("POINT", "GEOMETRY") and "AS (1)" in attribute else f"{kind} {attribute}"

    def _key(self, columns: list[str]) -> str:
        name, parts = self._maybe(self._name(_INDEX_NAMES)), self._parts(columns)
        keys = [
            f"PRIMARY KEY {parts}",
            f"UNIQUE {self._pick('|KEY|INDEX')} {name} {self._maybe('USING BTREE')} {parts}",
            f"CONSTRAINT {name} UNIQUE {parts}",
            f"{self._pick('KEY|INDEX')} {name} {parts} {self._maybe('USING BTREE')}",
            f"CHECK ({self._name(columns)} IS NULL OR 1)",
        ]
        return self.random.choice(keys)

    def _parts(self, columns: list[str]) -> str:
        chosen = self.random.sample(columns, min(len(columns), self.random.choice([1, 1, 2])))
        return "(" + ", ".join(f"{self._quote(name)} {self._pick('|||(3)|DESC|ASC')}" for name in chosen) + ")"

    def _charset(self) -> str:
        charset, collation = self.random.choice(list(_COLLATIONS.items()))
        return f"{self._pick('CHARSET|CHARACTER SET')} {charset} {self._maybe(f'COLLATE {collation}')}"

    def _collation(self) -> str:
        return f"COLLATE {self.random.choice(list(_COLLATIONS.values()))}"

    def _table_charset(self) -> str:
        return f"{self._maybe('DEFAULT')} {self.random.choice([self._charset(), self._collation()])}"

    def _change_session(self) -> None:
        mode = self.random.choice(_MODES)
        self._ansi_quotes = mode == "ANSI_QUOTES"
        self.db.sql(f"SET sql_mode = '{mode}', explicit_defaults_for_timestamp = {self.random.randint(0, 1)}")

    def _new_table(self) -> str:
        return f"t{next(self._numbers)}"

    def _name(self, names: list[str]) -> str:
        return self._quote(self.random.choice(names))

    def _quote(self, name: str) -> str:
        if self._ansi_quotes:
            return f'"{name}"'
        return name if name.isalnum() and self.random.random() < 0.5 else quote_name(name)

    def _pick(self, choices: str) -> str:
        return self.random.choice(choices.split("|"))

    def _maybe(self, text: str) -> str:
        return self.random.choice(["", text])
