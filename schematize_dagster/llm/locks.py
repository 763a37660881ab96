"""Named locks that hold across threads and processes, and die with their process."""

import contextlib
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path

import sqlalchemy as sa
from filelock import FileLock, Timeout

from schematize_dagster.records import digest

POLL_S = 0.05


class Locks(ABC):
    @abstractmethod
    def try_acquire(self, name: str) -> bool: ...

    @abstractmethod
    def release(self, name: str) -> None: ...

    @contextlib.contextmanager
    def holding(self, name: str) -> Iterator[None]:
        while not self.try_acquire(name):
            time.sleep(POLL_S)
        try:
            yield
        finally:
            self.release(name)

    @contextlib.contextmanager
    def if_free(self, name: str) -> Iterator[bool]:
        """Holds the lock if nobody else does, and says whether it got it."""
        acquired = self.try_acquire(name)
        try:
            yield acquired
        finally:
            if acquired:
                self.release(name)


class FileLocks(Locks):
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._held: dict[str, FileLock] = {}

    def try_acquire(self, name: str) -> bool:
        lock = FileLock(self._folder / f"{name}.lock", thread_local=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return False
        self._held[name] = lock
        return True

    def release(self, name: str) -> None:
        lock = self._held.pop(name)
        # One file a call would pile up. filelock passes over a file that is unlinked while held.
        with contextlib.suppress(OSError):
            Path(lock.lock_file).unlink()
        lock.release()


class AdvisoryLocks(Locks):
    """Postgres's locks, all over one connection, so that many calls need no more than one."""

    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine
        self._connection: sa.Connection | None = None
        self._guard = threading.Lock()
        # Postgres grants a connection a lock that it already has.
        self._held: set[str] = set()

    def try_acquire(self, name: str) -> bool:
        with self._guard:
            if name in self._held or not self._call("pg_try_advisory_lock", name):
                return False
            self._held.add(name)
            return True

    def release(self, name: str) -> None:
        with self._guard:
            self._held.remove(name)
            self._call("pg_advisory_unlock", name)

    def close(self) -> None:
        with self._guard:
            if self._connection:
                self._connection.close()
            self._connection = None

    def _call(self, function: str, name: str) -> bool:
        try:
            return self._select(function, name)
        except sa.exc.DBAPIError as error:
            if not error.connection_invalidated:
                raise
        self._connection = None
        return self._select(function, name)

    def _select(self, function: str, name: str) -> bool:
        if self._connection is None:
            self._connection = self._engine.connect()
            self._connection.execution_options(isolation_level="AUTOCOMMIT")
            # After a restart of the server: the locks went with the old connection.
            for held in self._held:
                self._select("pg_try_advisory_lock", held)
        number = int(digest(name)[:15], 16)
        return bool(self._connection.scalar(sa.select(getattr(sa.func, function)(number))))
