"""What every command can say of its model calls, beside the writer's name and address."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any, TypedDict

from opwright.errors import InputError
from opwright.models import variables
from opwright.models.config import ModelConfig, resolve_model, resolve_row_model, without_secrets
from opwright.models.privacy import require_fit_for_rows

if TYPE_CHECKING:
    from opwright.models.meter import Meter

PRIVATE = "OPWRIGHT_PRIVATE"


class CallArguments(TypedDict, total=False):
    """The same, as the Python functions take them."""

    row_model: str | None
    row_api_base: str | None
    row_model_options: dict[str, Any] | None
    max_cost: float | None
    rpm: float | None
    tpm: float | None
    private: bool
    send_rows: bool


@dataclass(frozen=True)
class ChosenModel:
    """The model of a front end that has its own. Each is told whether the data must be private."""

    # a new Chat for each session, which counts its own tokens. That module imports this one
    chat: Callable[[bool], Any]
    # for an operator's own calls. It is not asked for unless one makes some
    for_rows: Callable[[bool], ModelConfig]


@dataclass(frozen=True, kw_only=True)
class CallSettings:
    # the model that answers an operator's own calls, if it is not the writer
    row_model: str | None = None
    row_api_base: str | None = None
    row_model_options: dict[str, Any] | None = field(default=None, repr=False)
    # US dollars for the whole command; requests and tokens a minute for each model
    max_cost: float | None = None
    rpm: float | None = None
    tpm: float | None = None
    # no value of the data goes to a model, except to the row model if it is local or `send_rows`
    private: bool = False
    send_rows: bool = False
    # in place of the model that the flags and the environment name
    chosen: ChosenModel | None = field(default=None, repr=False, compare=False)
    # holds the meter once there is one. A copy shares it, so all the runs of a command do
    meters: list["Meter"] = field(default_factory=list, repr=False, compare=False)

    def __post_init__(self) -> None:
        for name, least in (("max_cost", "from 0 up"), ("rpm", "above 0"), ("tpm", "above 0")):
            if (value := getattr(self, name)) is None:
                continue
            is_number = type(value) in (int, float) and 0 <= value < math.inf
            if not is_number or (not value and name != "max_cost"):
                raise InputError(f"{name} must be a number {least}, not {value!r}.")

    def meter(self) -> "Meter":
        # a plain `apply` does without pydantic and asyncio
        from opwright.models.meter import Meter

        if not self.meters:
            self.meters.append(Meter(self.max_cost, self.rpm, self.tpm))
        return self.meters[0]

    def call_settings(self) -> dict[str, Any]:
        """To give the same ones, and the same meter, to other settings."""
        return {field.name: getattr(self, field.name) for field in fields(CallSettings)}

    def is_private(self) -> bool:
        return bool(self.private) or is_private_by_default()

    def model_for_rows(self, model: str | None, api_base: str | None) -> ModelConfig | None:
        """`model` and `api_base` are the writer's."""
        options = dict(self.row_model_options or {})
        return resolve_row_model(self.row_model, self.row_api_base, options, (model, api_base))

    def model_in_a_run(
        self, model: str | None, api_base: str | None, options: dict[str, Any]
    ) -> ModelConfig:
        """For `apply`, which has no writer: the only model that it calls gets the options."""
        if self.chosen:
            return self.chosen.for_rows(self.is_private())
        if for_rows := self.model_for_rows(model, api_base):
            config = replace(for_rows, options=without_secrets(options) | for_rows.options)
        else:
            config = resolve_model(model, api_base, options)
        if self.is_private() and not self.send_rows:
            require_fit_for_rows(config.parameters(), is_row_model=bool(for_rows))
        return config

    def names_a_row_model(self) -> bool:
        given = (self.row_model, self.row_api_base, self.row_model_options)
        return any(given) or variables.are_set(variables.FOR_ROWS)


def is_private_by_default() -> bool:
    """Any other word than a plain no means yes, so that a slip errs on the safe side."""
    return variables.variable(PRIVATE).lower() not in ("", "0", "false", "no", "off")
