"""Runs in the model's own process: one JSON request a line in, one JSON reply a line out."""

import json
import os
import shutil
import sys
import threading
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any


def serve(folder: str, store: str = "") -> None:
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    requests: SimpleQueue[str] = SimpleQueue()

    def read() -> None:
        for line in sys.stdin:
            requests.put(line)
        # the parent has gone, so a reply in progress is of use to no one
        os._exit(0)

    threading.Thread(target=read, daemon=True).start()
    # beside one busy process, decoding is 70% faster when idle threads spin less
    os.environ.setdefault("CANDLE_BARRIER_POOL_SPIN_LIMIT", "100")
    from mistralrs import ChatCompletionRequest

    runner = _load(folder, Path(store) if store else None)
    replies.write("{}\n")
    while True:
        request = json.loads(requests.get())
        try:
            response = runner.send_chat_completion_request(
                ChatCompletionRequest(model="default", enable_thinking=False, **request)
            )
        except (ValueError, TypeError, OverflowError, RuntimeError) as error:
            replies.write(json.dumps({"error": str(error)}) + "\n")
            continue
        reply = {
            "text": response.choices[0].message.content,
            "finish_reason": response.choices[0].finish_reason,
            "prompt_tokens": response.usage.prompt_tokens,
            "completion_tokens": response.usage.completion_tokens,
        }
        replies.write(json.dumps(reply) + "\n")


def _load(folder: str, store: Path | None) -> Any:
    from mistralrs import ModelDType, Runner, Which

    settings = {"token_source": "none", "prefix_cache_n": 12}
    if store is None:
        return Runner(Which.Plain(model_id=folder), in_situ_quant="Q8_0", **settings)
    if store.exists():
        shards = sorted(file.name for file in store.glob("*.uqff"))
        return Runner(Which.Plain(model_id=str(store), from_uqff=shards), **settings)
    # 4-bit conversion takes minutes, so it is kept, and gets its name only once it is whole
    partial = store.with_name(f"{store.name}.{os.getpid()}.partial")
    partial.mkdir(parents=True, exist_ok=True)
    # left to itself it would hold every weight in 32 bits. BF16 is slow to compute in on such a
    # CPU, so the parent starts a new process on the result
    uqff = str(partial / "model.uqff")
    which = Which.Plain(model_id=folder, write_uqff=uqff, dtype=ModelDType.BF16)
    runner = Runner(which, in_situ_quant="Q4K", **settings)
    for template in Path(folder).glob("*.jinja"):
        (partial / template.name).write_bytes(template.read_bytes())
    # another process may have finished first
    with suppress(OSError):
        partial.rename(store)
    for left_over in store.parent.glob(f"{store.name}.*.partial"):
        shutil.rmtree(left_over, ignore_errors=True)
    return runner


if __name__ == "__main__":
    serve(*sys.argv[1:])
