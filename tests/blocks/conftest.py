import uuid
from types import SimpleNamespace
from unittest.mock import AsyncMock, MagicMock, patch

import pytest

from lib.entities.block_execution_context import BlockExecutionContext
from tests.helpers import ROWS


@pytest.fixture
def context():
    def make(trace_id=None, **state):
        state = {"target": "count the words", "samples": ROWS} | state
        return BlockExecutionContext(
            trace_id=trace_id or uuid.uuid4().hex, pipeline_id=1, accumulated_state=state
        )

    return make


@pytest.fixture
def llm():
    with (
        patch("litellm.acompletion", new_callable=AsyncMock) as acompletion,
        patch("app.llm_config_manager") as manager,
    ):
        manager.get_llm_model = AsyncMock(return_value=MagicMock())
        manager.prepare_llm_call.side_effect = lambda config, **more: {"model": "mocked", **more}

        def says(content):
            acompletion.return_value = MagicMock(
                choices=[MagicMock(message=MagicMock(content=content))],
                usage=MagicMock(prompt_tokens=10, completion_tokens=5),
            )

        yield SimpleNamespace(acompletion=acompletion, manager=manager, says=says)
