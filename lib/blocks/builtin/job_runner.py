from functools import partial
from typing import Any, Optional

from lib.blocks.base import BaseBlock
from lib.entities.block_execution_context import BlockExecutionContext
from opwright.datagenflow import options
from opwright.datagenflow.cache import TraceCache
from opwright.datagenflow.host_model import host_row_chat
from opwright.datagenflow.job_blocks import with_privacy
from opwright.datagenflow.job_running import OUTPUTS, SUMMARY, Choices, run_saved_job
from opwright.datagenflow.layout import field_order, lay_out


class JobRunner(BaseBlock):
    name = "Job Runner"
    description = "Run a saved job in a sandbox, on the record, a list of rows in it, or a file"
    category = "generators"
    inputs: list[str] = []
    outputs = OUTPUTS

    _config_descriptions = {
        "job": "The job's file under OPWRIGHT_DATA_DIR; empty uses a Job Planner's, or the seed's",
        "rows_field": "A field that holds a list of rows; empty uses the seed's json_file or "
        "samples, or else the record itself",
        "model": "The model that answers the steps' own calls; empty uses the default",
        "max_calls": "The most model calls for one record; empty sets no limit",
        "private": "Let steps send rows only to a model on this machine, which this block names",
        "send_rows": options.SEND_ROWS_HELP,
    }
    _field_references = ["rows_field"]
    # few, because each may hold a megabyte of rows
    _cache = TraceCache(max_entries=8)

    def __init__(
        self,
        job: str | None = None,
        rows_field: str | None = None,
        model: str | None = None,
        max_calls: Optional[int] = None,
        private: bool = False,
        send_rows: bool = False,
    ) -> None:
        # the class tells the editor the usual fields; on a record, the job decides on others
        self.outputs = [*OUTPUTS, "*"]
        self.model_name = model or None
        self.private = options.switch("private", private, False)
        self.send_rows = options.switch("send_rows", send_rows, False)
        most = options.number("max_calls", max_calls)
        self.choices = Choices(
            options.text(job).strip(),
            options.text(rows_field).strip(),
            None if most is None else int(most),
        )

    async def execute(self, context: BlockExecutionContext) -> dict[str, Any]:
        from app import llm_config_manager as manager

        plain = partial(host_row_chat, manager, self.model_name, context.trace_id, self.send_rows)
        chat = with_privacy(context, plain, self.private, self.send_rows)
        outputs = await run_saved_job(context, self._cache, chat, self.choices, self.model_name)
        made = [name for name in outputs if name not in ("_usage", SUMMARY)]
        await lay_out(manager, context, field_order(made[:3] or [SUMMARY], [*made, SUMMARY]))
        return outputs
