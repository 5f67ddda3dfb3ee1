"""What the stages read and write. It is small, plain JSON, and the whole truth about a run."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from opwright.checking.judge import Verdict
from opwright.checking.preview import Change
from opwright.data.examples import Example
from opwright.errors import InputError
from opwright.library.builtin import category_named
from opwright.models.usage import Usage
from opwright.sandbox.channel import Isolation
from opwright.target import bounded_target
from opwright.text import encodable, printable, show

MAX_DEBUG_ROUNDS = 20
UNTESTED = "It has not been run, so nothing is proved."


class Request(BaseModel):
    """What the user asked for. No stage changes it."""

    target: str = ""
    examples: list[Example] = []
    category: str = "Default"
    language: Literal["en", "zh"] = "en"
    need_debug: bool = True
    max_debug_rounds: int = Field(default=3, ge=0, le=MAX_DEBUG_ROUNDS)
    max_reviews: int = Field(default=2, ge=1, le=MAX_DEBUG_ROUNDS)
    output_path: str | None = None

    @field_validator("target")
    @classmethod
    def _bounded(cls, target: str) -> str:
        return bounded_target(target)

    @field_validator("target", "language", mode="before")
    @classmethod
    def _clean(cls, text: Any) -> Any:
        return encodable(text) if isinstance(text, str) else text

    @field_validator("category")
    @classmethod
    def _known(cls, category: str) -> str:
        return category_named(category)


class Outcome(BaseModel):
    """The result fields: the same in a pipeline's final state, in `--json` and in Python."""

    success: bool = False
    verdict: Verdict = "untested"
    proof: str = UNTESTED
    operator_code: str = ""
    matched_operators: list[str] = []
    input_key: str | None = None
    available_keys: list[str] = []
    debug_rounds: int = 0
    debug_reason: str = ""
    error: str | None = None
    stdout: str = ""
    stderr: str = ""
    warnings: list[str] = []
    preview: list[Change] = []
    # null until the operator has run
    isolation: Isolation | None = None


class Draft(BaseModel):
    """A checked draft, kept in case the repairs make things worse."""

    rank: tuple[int, int]
    outcome: dict[str, Any]


class Loop(BaseModel):
    """The repair loop's own notes."""

    base: str = ""
    # from matching: true of the whole run, whichever draft it ends on
    warnings: list[str] = []
    # hashes of the drafts so far, and of the one that the verdict is about
    tried: list[str] = []
    checked: str = ""
    # the reply held no whole operator, for this reason
    reply_fault: str = ""
    # false for code that a user gave
    by_model: bool = False
    start_afresh: bool = False
    # how the error began that this draft was to repair; empty if it was written anew
    was_to_repair: str = ""
    doubt_repaired: bool = False
    best: Draft | None = None
    # of a draft that passed: a few prompts that it sent, and whether it is at `output_path`
    prompts: list[str] = []
    saved: bool = False
    # the editor's last word, how many drafts it has sent back, and the hash of one that it has not
    review: str = ""
    sent_back: int = 0
    let_through: str = ""


class Update(Outcome):
    """What a stage changes: only the fields that were given count."""

    write_state: Loop = Loop()

    def changes(self) -> dict[str, Any]:
        return self.model_dump(mode="json", include=self.model_fields_set)


class State(Request, Update):
    # users' nodes and hooks see it
    model_config = ConfigDict(frozen=True)

    def updated(self, update: Update) -> "State":
        return self.model_copy(update={n: getattr(update, n) for n in update.model_fields_set})


class Step(BaseModel):
    stage: str
    # a few words on what came of it
    result: str
    seconds: float
    usage: Usage


class Disagreement(BaseModel):
    """A row on which two drafts that passed differ. With the right output, it is an example."""

    # for a stream, the sample's rows
    input: dict[str, Any] | list[dict[str, Any]]
    # each as an example's output; null where the draft set the row aside
    chosen: bool | dict[str, Any] | list[dict[str, Any]] | None
    other: bool | dict[str, Any] | list[dict[str, Any]] | None


class Result(Outcome):
    usage: Usage = Usage()
    steps: list[Step] = []
    # where an operator that did not pass was kept, if anywhere
    draft_path: str | None = None
    # its name in the user's library, if it was saved there
    library_name: str | None = None
    # only with more than one candidate
    disagreement: Disagreement | None = None

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """What a notebook shows. It is plain text, so that rows and code cannot become markup."""
        lines = [f"{self.operator_code.rstrip()}\n"] * bool(self.operator_code)
        lines += [f"Verdict: {self.verdict}. {self.proof}", *filter(None, [self.error])]
        lines += [f"Warning: {warning}" for warning in self.warnings]
        if self.isolation == "process":
            lines.append("Warning: it ran in a process of its own, but unconfined.")
        printer.text(printable("\n".join(lines)))


def parse_state(fields: dict[str, Any]) -> State:
    """A null or an empty text means the default, since that is what a cleared form sends."""
    given = {
        name: value
        for name, value in fields.items()
        if name in State.model_fields and value is not None and value != ""
    }
    try:
        return State.model_validate(given)
    except ValidationError as error:
        raise bad_setting(error) from None


def bad_setting(error: ValidationError) -> InputError:
    problem = error.errors()[0]
    name = problem["loc"][0] if problem["loc"] else "The settings"
    value = show(repr(problem["input"]), 80)[1:-1]
    return InputError(f"{name} cannot be {value}. {problem['msg']}.")
