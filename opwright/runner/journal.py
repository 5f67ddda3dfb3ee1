"""Every answer that a run has paid for, kept as it arrives."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# no digest starts so, and a release that does not know these keys never asks for one
_WASTED = "wasted-"


class Journal:
    """SQLite, since ten million answers do not fit in memory, and a kill cannot tear a commit.

    Any thread may open it. From then on only the event loop uses it.
    """

    def __init__(self, path: Path) -> None:
        with _as_os_errors():
            self._db = sqlite3.connect(path, check_same_thread=False, isolation_level=None)
            # exclusive, so that the log needs no shared memory and works on a network folder
            self._db.executescript(
                "pragma locking_mode=exclusive; pragma journal_mode=wal; pragma synchronous=normal;"
                "create table if not exists answers (key text primary key, answer text)"
            )

    def get(self, key: str) -> str | None:
        with _as_os_errors():
            found = self._db.execute("select answer from answers where key = ?", (key,)).fetchone()
        return found[0] if found else None

    def has(self, key: str) -> bool:
        with _as_os_errors():
            return bool(self._db.execute("select 1 from answers where key = ?", (key,)).fetchone())

    def put(self, key: str, answer: str | None) -> None:
        """None notes that the question failed."""
        with _as_os_errors():
            self._db.execute("insert or replace into answers values (?, ?)", (key, answer))

    def wasted(self, key: str) -> str | None:
        """Why the reply that was paid for could not be used."""
        return self.get(_WASTED + key)

    def put_wasted(self, key: str, reason: str) -> None:
        self.put(_WASTED + key, reason)

    def forget_wasted(self) -> None:
        with _as_os_errors():
            self._db.execute(f"delete from answers where key glob '{_WASTED}*'")

    def take_from(self, other: Path, replacing: bool = False) -> None:
        """The answers that it lacks, or else all, from a journal that nobody has open."""
        answer = "excluded.answer" if replacing else "coalesce(answer, excluded.answer)"
        with _as_os_errors():
            self._db.execute("attach ? as other", (str(other),))
            self._db.executescript(
                "insert into answers select * from other.answers where answer is not null "
                f"on conflict (key) do update set answer = {answer}; detach other"
            )

    def close(self) -> None:
        self._db.close()


@contextmanager
def _as_os_errors() -> Iterator[None]:
    """So that a full disk is reported the same way wherever it is met."""
    try:
        yield
    except sqlite3.Error as error:
        raise OSError(errno.EIO, str(error)) from None
