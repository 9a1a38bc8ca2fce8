"""Opening the store. The app, the worker and the command line share it, so nobody holds it open."""

import datetime
import secrets
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import pyarrow
from filelock import FileLock

from pythia.errors import PythiaError
from pythia.paths import home

Connection = duckdb.DuckDBPyConnection

_MIGRATIONS = sorted((Path(__file__).parent / "migrations").glob("*.sql"))
SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_community_extensions": False,
    "enable_external_access": False,
    # Queries are small, and the model needs the cores.
    "threads": 1,
}
_open = threading.local()


def store_file() -> Path:
    return home() / "pythia.duckdb"


@contextmanager
def store_lock() -> Iterator[None]:
    # DuckDB's own lock refuses instead of waiting, and is lost if the file is opened another way.
    with FileLock(home() / "store.lock").acquire(poll_interval=0.004):
        yield


@contextmanager
def transaction() -> Iterator[Connection]:
    """One short transaction, which calls inside it join. Never hold it across a model call."""
    if joined := getattr(_open, "connection", None):
        yield joined
        return
    try:
        with store_lock(), duckdb.connect(store_file(), config=SETTINGS) as connection:
            _open.connection = connection
            connection.begin()
            _migrate(connection)
            yield connection
            connection.commit()
    except (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
        raise PythiaError(
            f"The store in {home()} could not be read or written. Check that the disk has free "
            "space and that no other program has the file open, then try again."
        ) from error
    finally:
        _open.connection = None


def rows(sql: str, *parameters: object) -> list[Any]:
    with transaction() as connection:
        return connection.execute(sql, parameters).fetchall()


def records(sql: str, *parameters: object) -> list[dict[str, Any]]:
    with transaction() as connection:
        result = connection.execute(sql, parameters)
        names = [column[0] for column in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def insert(table: str, new_rows: Sequence[Mapping[str, object]]) -> None:
    """`table` is always a literal of ours; the values travel as data."""
    if new_rows:
        with transaction() as connection:
            connection.register("incoming", pyarrow.Table.from_pylist(new_rows))
            connection.execute(f"INSERT INTO {table} BY NAME SELECT * FROM incoming")
            connection.unregister("incoming")


def new_id() -> str:
    return secrets.token_hex(4)


def now() -> datetime.datetime:
    """Stored times are UTC."""
    return datetime.datetime.now(datetime.UTC).replace(tzinfo=None)


def _migrate(connection: Connection) -> None:
    connection.execute("CREATE TABLE IF NOT EXISTS migrations (name TEXT)")
    applied = {name for (name,) in connection.execute("SELECT name FROM migrations").fetchall()}
    if applied - {file.stem for file in _MIGRATIONS}:
        raise PythiaError(f"The store in {home()} is from a newer Pythia. Upgrade to open it.")
    for file in _MIGRATIONS:
        if file.stem not in applied:
            connection.execute(file.read_text(encoding="utf-8"))
            connection.execute("INSERT INTO migrations VALUES (?)", [file.stem])
