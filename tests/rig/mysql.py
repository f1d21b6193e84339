"""A throw-away MySQL or MariaDB server on loopback."""

import itertools
import shutil
from collections.abc import Sequence
from typing import Any, Self

import pymysql

from rig.flavours import flavour_of
from rig.process import LOOPBACK, Process, free_port, scratch_folder
from rig.session import Database, Session

CDC_GRANTS = "SELECT, REPLICATION SLAVE, REPLICATION CLIENT"

_OPTIONS = [
    f"--bind-address={LOOPBACK}",
    # root@localhost has no password; without name resolution only the private socket reaches it.
    "--skip-name-resolve",
    "--log-bin=binlog",
    "--binlog-format=ROW",
    "--character-set-server=utf8mb4",
    "--default-time-zone=+00:00",
    "--max-allowed-packet=1G",
    "--performance-schema=OFF",
    "--innodb-buffer-pool-size=64M",
    "--innodb-use-native-aio=0",
    # Commits reach the kernel, so they survive kill -9, but nothing waits for the disk.
    "--innodb-flush-log-at-trx-commit=2",
    "--innodb-flush-method=nosync",
    "--innodb-doublewrite=0",
    "--sync-binlog=0",
]


class Mysql:
    """Runs from construction until close(). The user `cdc` has only the three grants that a source needs.

    `version` is "8.4.2", "5.7.20", "mariadb-10.11" and so on. `options` are mysqld arguments that override the rig's;
    `init_options` are those that the data folder must also be made with, such as --lower-case-table-names.
    """

    host = LOOPBACK
    username = "cdc"
    password = "cdc-s3cret-Pw"
    # Shared by all servers, since tests name topics after databases.
    _database_numbers = itertools.count(1)

    def __init__(
        self,
        version: str = "8.4.2",
        options: Sequence[str] = (),
        gtid: bool = True,
        init_options: Sequence[str] = (),
    ) -> None:
        self.flavour = flavour_of(version)
        self.options = [*(self.flavour.gtid_options() if gtid else []), *init_options, *options]
        self.port = free_port()
        self.folder = scratch_folder()
        self.data = self.folder / "data"
        self.socket = self.folder / "socket"
        self.starts = 0
        self._root = Session(self)
        self.sql = self._root.sql
        self.value = self._root.value
        shutil.copytree(self.flavour.template(init_options), self.data)
        self.start()
        self.create_user(self.username, self.password)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self) -> None:
        """Starts the server with the current `options`, on the same port and data as before."""
        self.starts += 1
        own = [f"--port={self.port}", f"--server-id={self.port}", f"--socket={self.socket}"]
        own += [f"--tmpdir={self.folder}", f"--secure-file-priv={self.folder}"]
        command = [*self.flavour.command(self.data), *_OPTIONS, *self.flavour.options(), *own, *self.options]
        self.process = Process(command, self.folder / "mysqld")
        self.process.wait_until(self._answers, "the server to start", timeout=120)

    def stop(self) -> None:
        self._root.close()
        self.process.stop()

    def kill(self) -> None:
        self.process.kill()

    def restart(self) -> None:
        self.stop()
        self.start()

    def close(self) -> None:
        self._root.close()
        self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    def session(self, database: str | None = None) -> Session:
        return Session(self, database)

    def database(self, name: str | None = None) -> Database:
        return Database(self, name or f"db{next(self._database_numbers)}")

    def create_user(self, name: str, password: str, grants: str = CDC_GRANTS) -> None:
        """Adds a user with global `grants`, leaving nothing in the binlog."""
        with self.session() as session:
            session.sql("SET sql_log_bin = 0")
            session.sql(f"CREATE USER %s@'%%' IDENTIFIED {self.flavour.authentication} %s", (name, password))
            session.sql(f"GRANT {grants} ON *.* TO %s@'%%'", (name,))

    def source(self) -> dict[str, Any]:
        """MySQL-CDC options that log in as `cdc` and start at the log's end."""
        return {
            "hostname": self.host,
            "port": self.port,
            "username": self.username,
            "password": self.password,
            "startup.mode": "latest",
        }

    def position(self) -> tuple[str, int]:
        """The binlog's last file and that file's length."""
        file, length = self.sql("SHOW BINARY LOGS")[-1][:2]
        return file, length

    def gtid_executed(self) -> str:
        return str(self.value("SELECT @@global.gtid_executed")).replace("\n", "")

    def _answers(self) -> bool:
        try:
            return self.socket.exists() and bool(self.sql("SELECT 1"))
        except pymysql.OperationalError:
            return False
