"""A workflow's settings."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from opwright.authoring.request import MAX_CANDIDATES, MAX_DEBUG_ROUNDS, Request, bad_setting
from opwright.code.syntax import MAX_SOURCE_CHARACTERS


class WorkflowConfig(BaseModel):
    """Subclass it for settings of your own. A wrong or unknown one raises InputError."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    # how many independent drafts to write and compare
    candidates: int = Field(default=1, ge=1, le=MAX_CANDIDATES)
    # for `editor`: another model than the writer, and how many drafts it may read
    editor_model: str | None = None
    max_reviews: int = Field(default=Request().max_reviews, ge=1, le=MAX_DEBUG_ROUNDS)
    # for `oracle`: an operator's source
    solution: str = Field(default="", max_length=MAX_SOURCE_CHARACTERS)

    def __init__(self, **settings: Any) -> None:
        try:
            super().__init__(**settings)
        except ValidationError as error:
            raise bad_setting(error) from None
