"""A throw-away Vitess cluster on loopback: etcd, vtctld, a tablet before a MySQL server for each shard, and vtgates."""

import contextlib
import itertools
import json
import os
import shutil
import subprocess
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self

import pymysql

from rig.etcd import Etcd
from rig.history import Change, Keys, Row, assert_same_rows, replay
from rig.mirror import stored_rows
from rig.mysql import Mysql
from rig.process import LOOPBACK, Process, free_port, scratch_folder, wait_until
from rig.session import Database
from rig.tools import tool

_CELL = "z"
_DB_USER = "vt"
_DB_PASSWORD = "vt-s3cret-Pw"
# Vitess refuses to run as root. A change of user clears the parent-death signal, so that is set again.
_UNPRIVILEGED = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "--pdeathsig=KILL"]


class Shard:
    """One shard's primary. `db` reaches its MySQL server directly."""

    def __init__(self, cluster: "Vitess", name: str, number: int) -> None:
        self.name = name
        self.alias = f"{_CELL}-{number}"
        self.mysql = Mysql()
        self.mysql.create_user(_DB_USER, _DB_PASSWORD, "ALL")
        self.db = Database(self.mysql, cluster.keyspace)
        options = ["--tablet-path", self.alias, "--tablet-hostname", LOOPBACK, "--init-tablet-type", "replica"]
        options += ["--init-keyspace", cluster.keyspace, f"--init-shard={name}", "--unmanaged"]
        options += ["--init-db-name-override", cluster.keyspace, "--db-host", LOOPBACK, f"--db-port={self.mysql.port}"]
        options += ["--service-map", "grpc-queryservice,grpc-tabletmanager", "--health-check-interval", "1s"]
        for role in ("app", "dba", "allprivs", "filtered", "repl", "appdebug"):
            options += [f"--db-{role}-user", _DB_USER, f"--db-{role}-password", _DB_PASSWORD]
        self.tablet = cluster.serve("vttablet", free_port(), *options)
        self.tablet.wait_until(lambda: cluster.accepts("TabletExternallyReparented", self.alias), "the tablet")


class Vtgate:
    """`options` are further arguments, such as those for TLS or a login."""

    def __init__(self, cluster: "Vitess", options: Sequence[str | Path] = ()) -> None:
        self.port = free_port()
        self.sql_port = free_port()
        self._cluster = cluster
        self._options = [f"--mysql-server-port={self.sql_port}", "--mysql-server-bind-address", LOOPBACK, *options]
        self._options += ["--cell", _CELL, "--cells-to-watch", _CELL, "--tablet-types-to-wait", "PRIMARY"]
        self._options += ["--mysql-auth-server-impl", "none", "--service-map", "grpc-vtgateservice"]
        self._options += ["--tablet-refresh-interval", "1s"]
        self.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()

    def start(self) -> None:
        self.process = self._cluster.serve("vtgate", self.port, *self._options)
        self.process.wait_until(self._answers, "vtgate to start")

    def connect(self, shard: str | None = None) -> "pymysql.Connection[pymysql.cursors.Cursor]":
        target = self._cluster.keyspace + (f":{shard}" if shard else "")
        return pymysql.connect(host=LOOPBACK, port=self.sql_port, database=target, autocommit=True, ssl_disabled=True)

    def sql(self, statement: str, shard: str | None = None) -> list[tuple[Any, ...]]:
        with self.connect(shard) as connection, connection.cursor() as cursor:
            cursor.execute(statement)
            return list(cursor.fetchall())

    def source(self, *tables: str) -> dict[str, Any]:
        """Vitess-CDC options that capture `tables`, or else the whole keyspace, from now on."""
        keyspace = self._cluster.keyspace
        names = [f"{keyspace}.{table}" for table in tables] or None
        return {"hostname": LOOPBACK, "port": self.port, "keyspace": keyspace, "table-names": names}

    def _answers(self) -> bool:
        try:
            return all(self.sql("SHOW CREATE DATABASE mysql", shard.name) for shard in self._cluster.shards)
        except pymysql.MySQLError:
            return False


class Vitess:
    """Runs from construction until it is left. `shards` are those that serve."""

    keyspace = "shop"

    def __init__(self, shards: Sequence[str] = ("-80", "80-")) -> None:
        self.folder = scratch_folder()
        self.folder.chmod(0o777)
        self._stack = contextlib.ExitStack()
        self._numbers = itertools.count(1)
        self._control_port = free_port()
        self._etcd = self._stack.enter_context(Etcd()).endpoints[0]
        # The cache may lie in a home that other users cannot enter.
        for name in ("vtctld", "vttablet", "vtgate"):
            shutil.copy(tool("vitess-24.0.4") / "bin" / name, self.folder)
        self._start_topology()
        self.shards = self.add_shards(shards)
        self.gate = Vtgate(self)
        self.sql = self.gate.sql
        self.source = self.gate.source

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()
        shutil.rmtree(self.folder, ignore_errors=True)

    def serve(self, program: str, grpc_port: int, *options: str | Path) -> Process:
        command = [*(_UNPRIVILEGED if os.geteuid() == 0 else []), self.folder / program, *options]
        command += ["--topo-implementation", "etcd2", "--topo-global-server-address", self._etcd]
        command += ["--topo-global-root", "/global", f"--port={free_port()}", f"--grpc-port={grpc_port}"]
        command += ["--bind-address", LOOPBACK, "--grpc-bind-address", LOOPBACK]
        logs = self.folder / f"{program}-{next(self._numbers)}"
        return self._stack.enter_context(Process(command, logs, {"VTDATAROOT": str(self.folder)}))

    def control(self, *words: str) -> str:
        """Runs vtctldclient."""
        client = [str(tool("vitess-24.0.4") / "bin/vtctldclient"), "--server", f"{LOOPBACK}:{self._control_port}"]
        done = subprocess.run([*client, *words], capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise RuntimeError(f"{words}: {done.stdout}{done.stderr}")
        return done.stdout

    def accepts(self, *words: str) -> bool:
        try:
            self.control(*words)
        except RuntimeError:
            return False
        return True

    def add_shards(self, names: Sequence[str]) -> list[Shard]:
        with ThreadPoolExecutor() as pool:
            shards = list(pool.map(lambda name: Shard(self, name, next(self._numbers)), names))
        for shard in shards:
            self._stack.enter_context(shard.mysql)
        return shards

    def shard_by_id(self, *tables: str) -> None:
        """Lets vtgate route these tables' rows, and a reshard move them."""
        routed = {table: {"column_vindexes": [{"column": "id", "name": "hash"}]} for table in tables}
        vschema = {"sharded": True, "vindexes": {"hash": {"type": "xxhash"}}, "tables": routed}
        self.control("ApplyVSchema", "--vschema", json.dumps(vschema), self.keyspace)

        def is_known(table: str) -> bool:
            with contextlib.suppress(pymysql.MySQLError):
                return bool(self.sql(f"SHOW VSCHEMA VINDEXES ON {table}"))
            return False

        wait_until(lambda: all(map(is_known, tables)), "vtgate to hear of the VSchema")

    def ddl(self, statement: str) -> None:
        for shard in self.shards:
            self.sql(statement, shard.name)

    def vgtid(self) -> str:
        """The present position, as Debezium and SeaTunnel spell it."""
        return json.dumps(
            [
                {"keyspace": self.keyspace, "shard": shard.name, "gtid": f"MySQL56/{shard.mysql.gtid_executed()}"}
                for shard in self.shards
            ]
        )

    def rows(self, table: str) -> list[Row]:
        return [row for shard in self.shards for row in shard.db.rows(table)]

    def assert_history(self, changes: Sequence[Change], *tables: str, keys: Keys | None = None) -> None:
        """The records are one true past of the keyspace, and end in what it holds now."""
        history = replay(changes, keys)
        for table in tables:
            assert_same_rows(table, history.rows(self.keyspace, table), self.rows(table))

    def is_mirrored_in(self, target: Database, table: str) -> bool:
        wanted: Counter[tuple[Any, ...]] = sum((stored_rows(shard.db, table) for shard in self.shards), Counter())
        return stored_rows(target, table) == wanted

    def _start_topology(self) -> None:
        vtctld = self.serve("vtctld", self._control_port, "--service-map", "grpc-vtctld")
        cell = ["AddCellInfo", "--root", "/cell", "--server-address", self._etcd, _CELL]
        vtctld.wait_until(lambda: self.accepts(*cell), "vtctld to start")
        self.control("CreateKeyspace", "--durability-policy", "none", self.keyspace)
