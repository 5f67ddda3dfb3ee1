"""What a draft must achieve on all the data, beyond passing its check on a sample."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from opwright.sandbox.worker import Program


@dataclass(frozen=True)
class Attainment:
    # why the draft falls short, in words that a model may be shown
    fault: str = ""
    # set where the draft has been proved right
    proof: str = ""
    # how near it came: of two drafts that fall short, the higher is the better
    score: int = 0


Goal = Callable[[Program], Awaitable[Attainment]]
