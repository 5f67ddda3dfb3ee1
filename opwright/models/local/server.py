"""Runs in the model's own process: one JSON request a line in, one JSON reply a line out."""

import json
import os
import sys
import threading
from queue import SimpleQueue


def serve(folder: str) -> None:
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
    from mistralrs import ChatCompletionRequest, Runner, Which

    runner = Runner(
        Which.Plain(model_id=folder), in_situ_quant="Q8_0", token_source="none", prefix_cache_n=4
    )
    replies.write("{}\n")
    while True:
        request = json.loads(requests.get())
        try:
            response = runner.send_chat_completion_request(
                ChatCompletionRequest(model="default", enable_thinking=False, **request)
            )
        except (ValueError, TypeError, RuntimeError) as error:
            replies.write(json.dumps({"error": str(error)}) + "\n")
            continue
        reply = {
            "text": response.choices[0].message.content,
            "finish_reason": response.choices[0].finish_reason,
            "prompt_tokens": response.usage.prompt_tokens,
            "completion_tokens": response.usage.completion_tokens,
        }
        replies.write(json.dumps(reply) + "\n")


if __name__ == "__main__":
    serve(sys.argv[1])
