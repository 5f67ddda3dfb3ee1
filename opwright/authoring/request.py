"""What the user asks for. It never changes: a new example or feedback makes a new request."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from opwright.data.examples import Example
from opwright.errors import InputError
from opwright.library.builtin import category_named
from opwright.operators.contract import METHODS, Row
from opwright.sandbox.limits import Limits
from opwright.sandbox.worker import Program
from opwright.target import bounded_target
from opwright.text import encodable, show

MAX_DEBUG_ROUNDS, MAX_CANDIDATES = 20, 10


class Request(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    target: str = ""
    examples: list[Example] = []
    # digests of the examples' inputs that are real rows, which are not saved whole
    answered: list[str] = []
    # rows that the operator once failed on; every check runs them again
    regressions: list[Row] = []
    # rows that the user has said it must set aside
    set_aside: list[Row] = []
    # a few rows of the result that is wanted of all the data
    wanted: list[Row] = []
    # the method to ask for, where a plan has chosen one
    method: str = ""
    # constructor arguments: plain values, and paths that the sandbox may read
    options: dict[str, Any] = {}
    files: dict[str, Path] = {}
    limits: Limits = Limits()

    category: str = "Default"
    language: Literal["en", "zh"] = "en"
    need_debug: bool = True
    max_debug_rounds: int = Field(default=3, ge=0, le=MAX_DEBUG_ROUNDS)
    # how many independent drafts to write and compare
    candidates: int = Field(default=1, ge=1, le=MAX_CANDIDATES)
    # whether a second model must approve, and how many drafts it may read
    need_review: bool = False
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

    def program(self, code: str) -> Program:
        return Program(code, self.options, self.files)

    @property
    def base(self) -> str:
        """The base that the examples call for, or else the method; empty without either."""
        bases = [example.base for example in self.examples]
        # a list among the outputs means an expand, even if most rows give one
        for decisive in ("StreamOperator", "ExpandOperator"):
            if decisive in bases:
                return decisive
        planned = {name: base for base, name in METHODS.items()} | {"query": "StreamOperator"}
        return max(dict.fromkeys(bases), key=bases.count, default=planned.get(self.method, ""))


def make_request(**fields: Any) -> Request:
    """A null or an empty text means the default, since that is what a cleared form sends."""
    given = {name: value for name, value in fields.items() if value is not None and value != ""}
    try:
        return Request(**given)
    except ValidationError as error:
        raise bad_setting(error) from None


def with_feedback(target: str, *wishes: str) -> str:
    """Feedback joins the request, which every later prompt and the saved notes then carry."""
    return "\n".join([target, *(f"Also: {wish}" for wish in wishes)])


def bad_setting(error: ValidationError) -> InputError:
    problem = error.errors()[0]
    name = problem["loc"][0] if problem["loc"] else "The settings"
    value = show(repr(problem["input"]), 80)[1:-1]
    return InputError(f"{name} cannot be {value}. {problem['msg']}.")
