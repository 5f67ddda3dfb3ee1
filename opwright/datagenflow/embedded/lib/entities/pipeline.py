import time
from typing import Any

from pydantic import BaseModel, Field, NonNegativeInt


class Usage(BaseModel):
    input_tokens: NonNegativeInt = 0
    output_tokens: NonNegativeInt = 0
    cached_tokens: NonNegativeInt = 0
    start_time: float = Field(default_factory=time.time)
    end_time: float | None = None

    @property
    def total_tokens(self) -> int:
        return self.input_tokens + self.output_tokens + self.cached_tokens


class TraceEntry(BaseModel):
    block_type: str
    input: dict[str, Any]
    output: dict[str, Any]
    accumulated_state: dict[str, Any]
    execution_time: float


class ExecutionResult(BaseModel):
    result: dict[str, Any]
    trace: list[TraceEntry]
    trace_id: str
    usage: Usage
