"""What a session has done so far, as plain data."""

from pydantic import BaseModel

from opwright.authoring.answer_book import AnswerBook
from opwright.authoring.draft import Draft
from opwright.store.write_cache import Attempt


class Matches(BaseModel):
    # the closest references, the best first
    names: list[str]
    # the base to write if no example calls for one
    base: str = ""


class Repairs(BaseModel):
    """The repair rounds of one candidate."""

    rounds: int = 0
    # the model's last diagnosis
    reason: str = ""
    # the fingerprints of the drafts so far, and whether the last reply was one of them
    tried: list[str] = []
    repeated: bool = False
    # the symptom that the last round was to cure; empty if that round started afresh
    symptom: str = ""
    # a round has been spent on a draft that was only inconclusive
    doubt_repaired: bool = False


class History(BaseModel):
    matches: Matches | None = None
    # the data's fields, as far as they fit in a small record
    keys: list[str] = []
    # by number, each with the last check that was made of it
    drafts: dict[int, Draft] = {}
    current: int = 0
    # the numbers of drafts that the user's own choice has replaced, and of those last compared
    replaced: set[int] = set()
    compared: list[int] = []
    # how many candidates were begun, and the repairs of each
    candidates: int = 0
    repairs: dict[int, Repairs] = {}
    # the drafts of the earlier run that wrote the code which came from the cache
    recalled: list[Attempt] = []
    answers: AnswerBook = AnswerBook()
    # how many drafts the editor has sent back
    sent_back: int = 0
    # true of the whole session, whichever draft it ends on
    warnings: list[str] = []
    # the user left before the end, so the draft stays a draft whatever its verdict
    unfinished: bool = False
