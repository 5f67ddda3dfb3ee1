from typing import Any


class PipelineError(Exception):
    def __init__(self, message: str, detail: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.detail = detail or {}


class BlockExecutionError(PipelineError):
    """A block raised."""


class BlockNotFoundError(PipelineError):
    """A pipeline names a block type that no file defines."""


class ValidationError(PipelineError):
    """A block returned a key that is not among its outputs."""
