"""The same rows should give the same results, unless the code draws on chance or the time."""

import re
from collections.abc import Iterator

from opwright.checking.facts import Facts, Finding, doubt, warning

_IN_CODE = (
    r"(?m)^\s*(import|from) .*\b(random|uuid|secrets|faker|time)\b"
    r"|\.(u?random|sample|\w*now|today)\b"
)
_IN_A_REQUEST = r"random|uuid|unique|shuffl|sampl|timestamp|current|\bnow\b|随机|时间"


def differs_between_runs(facts: Facts) -> Iterator[Finding]:
    if not facts.evidence.differs_between_runs:
        return
    if not re.search(_IN_CODE, facts.program.source):
        yield doubt(
            "The results differ between two runs. The order of a set and the value of hash() "
            "change with each process: use sorted() or dict.fromkeys for order, and hashlib "
            "for a hash.",
            "Its results differ between two runs on the same rows, so one run shows nothing. "
            "Have the code put its sets in order and not use hash().",
        )
    elif not facts.wording.says(_IN_A_REQUEST):
        yield warning("The results differ between two runs: it depends on chance or the time.")
