from typing import Any

from pydantic import BaseModel, Field

from lib.entities.pipeline import TraceEntry, Usage


class BlockExecutionContext(BaseModel):
    trace_id: str
    pipeline_id: int
    job_id: int = 0
    accumulated_state: dict[str, Any] = {}
    usage: Usage = Field(default_factory=Usage)
    trace: list[TraceEntry] = []

    def get_state(self, key: str, default: Any = None) -> Any:
        return self.accumulated_state.get(key, default)

    def update(self, other: dict[str, Any]) -> None:
        self.accumulated_state |= other
