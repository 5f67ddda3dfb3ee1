from typing import Any, Optional

from lib.blocks.base import BaseBlock
from lib.entities.block_execution_context import BlockExecutionContext
from opwright.datagenflow import options
from opwright.datagenflow.adapter import OUTPUTS, run_block
from opwright.datagenflow.cache import TraceCache
from opwright.datagenflow.host_model import host_row_chat


class OperatorExecutor(BaseBlock):
    name = "Operator Executor"
    description = "Run the operator on the rows in a sandbox, and give the verdict"
    category = "validators"
    inputs = ["operator_code"]
    outputs = OUTPUTS

    _config_descriptions = {
        "model": "The model that answers the operator's own calls; empty uses the default",
        "timeout": "Seconds for one row; it can only lower the server's limit (10 unless set)",
        "save": "Write output_path on a success; turn it off where an OperatorReviewer follows",
        "send_rows": options.SEND_ROWS_HELP,
    }
    _cache = TraceCache()

    def __init__(
        self,
        model: str | None = None,
        timeout: Optional[float] = None,
        save: bool = True,
        send_rows: bool = False,
    ) -> None:
        self.model_name = model or None
        self.timeout = options.number("timeout", timeout)
        self.save = options.switch("save", save, True)
        self.send_rows = options.switch("send_rows", send_rows, False)

    async def execute(self, context: BlockExecutionContext) -> dict[str, Any]:
        from app import llm_config_manager

        chat = host_row_chat(llm_config_manager, self.model_name, context.trace_id, self.send_rows)
        return await run_block(
            "execute",
            context,
            self._cache,
            chat,
            settings=vars(self),
            timeout=self.timeout,
            saves=self.save,
        )
