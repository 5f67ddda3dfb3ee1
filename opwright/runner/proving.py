"""Shows that DuckDB may read a query's files, while the query is already running on them."""

import threading
from concurrent.futures import ThreadPoolExecutor, wait

from opwright.data.proofs import Claim, Prover
from opwright.data.sql_files import proved_count
from opwright.errors import OpwrightError

_LOOK_SECONDS = 0.05


class Proving:
    def __init__(self, claim: Claim, cancel: threading.Event) -> None:
        self.files, self._cancel, self._prover = claim.files, cancel, Prover()
        self.failed = threading.Event()
        pool = ThreadPoolExecutor(1, "opwright-proof")
        self._count = pool.submit(self._prove, claim)
        pool.shutdown(wait=False)

    def count(self) -> int:
        """Waits for the number of rows. 0 says that nothing that the query did may be used."""
        while wait([self._count], _LOOK_SECONDS).not_done:
            if self._cancel.is_set():
                raise OpwrightError("The run was cancelled.")
        return self._count.result()

    def close(self) -> None:
        while not self._count.done():
            self._prover.stop()
            wait([self._count], _LOOK_SECONDS)

    def _prove(self, claim: Claim) -> int:
        if not (count := proved_count(claim, self._prover)):
            self.failed.set()
        return count
