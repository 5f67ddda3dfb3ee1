from typing import Any

from pydantic import BaseModel, NonNegativeInt


class Usage(BaseModel):
    input_tokens: NonNegativeInt = 0
    output_tokens: NonNegativeInt = 0
    cached_tokens: NonNegativeInt = 0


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
