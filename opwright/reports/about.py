"""What a report tells of a run, beyond what its session knows."""

from dataclasses import dataclass


@dataclass
class About:
    command: str
    # the file as it was named, or where else the rows came from
    data: str
    model: str
    # the one that was checked
    operator: str = ""
    # the command fills these in as the run ends
    draft_path: str | None = None
    next_step: str = ""
