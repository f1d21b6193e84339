"""A steady stream of changes to test under."""

import contextlib
import itertools
import threading
from collections.abc import Callable, Iterator

from rig.session import Database, Session

CHURN_TABLE = "CREATE TABLE t (id INT PRIMARY KEY, v INT)"


@contextlib.contextmanager
def in_background(db: Database, step: Callable[[Session, int], object], pause: float = 0.005) -> Iterator[None]:
    """Calls `step` with a session and 1, 2, 3 ... until the block ends. An error in it fails the block."""
    done = threading.Event()
    errors: list[Exception] = []

    def repeat() -> None:
        try:
            with db.session() as session:
                for number in itertools.count(1):
                    step(session, number)
                    if done.wait(pause):
                        return
        except Exception as error:
            errors.append(error)

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
        # It may be why the block has waited in vain.
        if errors:
            raise errors[0]


def churn(db: Database, first: int = 0) -> contextlib.AbstractContextManager[None]:
    """Inserts ids above `first` into CHURN_TABLE, with updates, key changes, deletes and binlog rotations."""

    def step(session: Session, number: int) -> None:
        n = first + number
        session.sql(
            f"BEGIN; INSERT INTO t VALUES ({n}, 0); UPDATE t SET v = v + 1 WHERE id > {n - 9};"
            f"UPDATE t SET id = -id WHERE id = {n - 20}; DELETE FROM t WHERE id = {50 - 2 * n}; COMMIT"
        )
        if number % 100 == 0:
            session.sql("FLUSH BINARY LOGS")

    return in_background(db, step)


def numbers(count: int, first: int = 1) -> str:
    """What follows FROM to select `count` numbers as `n`. It ends in a WHERE clause."""
    digits = "(" + " UNION ALL ".join(f"SELECT {digit} AS d" for digit in range(10)) + ")"
    places = range(len(str(max(count - 1, 1))))
    number = " + ".join(f"p{place}.d * {10**place}" for place in places)
    every = f"SELECT {first} + {number} AS n FROM " + ", ".join(f"{digits} p{place}" for place in places)
    return f"({every}) numbers WHERE n < {first + count}"


def fill(db: Session, table: str, count: int, columns: str = "n, 0", first: int = 1) -> None:
    """Inserts `count` rows in one statement. `columns` are expressions of the number `n`."""
    db.sql(f"INSERT INTO {table} SELECT {columns} FROM {numbers(count, first)} ORDER BY n")
