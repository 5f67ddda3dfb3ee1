"""Serves an operator's model calls during one check: within a budget, and never twice."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future

from opwright.sandbox.calls import DeclinedError, Question, Server

PROBE_CALLS = 2

# a question, and the real row that asks it
Ask = Callable[[Question, int], "Future[str]"]


class Budget:
    """Replaying answers makes a repeated row free, and any difference in it the code's own."""

    def __init__(self, ask: Ask, max_calls: int) -> None:
        self._ask = ask
        self._left = max_calls
        self._answers: dict[tuple[int, str, str, int], Future[str]] = {}
        self.exceeded = False

    def start_probes(self) -> None:
        self._left = PROBE_CALLS

    def server(self, origins: Sequence[int] = ()) -> Server:
        """`origins` says, for each row of a chunk, which real row it is or was made from."""

        def serve(question: Question) -> Future[str]:
            origin = origins[question.row] if 0 <= question.row < len(origins) else -1
            key = (origin, question.prompt, question.system_prompt, question.repeat)
            if key not in self._answers:
                if not self._left:
                    self.exceeded = True
                    refused: Future[str] = Future()
                    refused.set_exception(DeclinedError("the budget for model calls is spent"))
                    return refused
                self._left -= 1
                self._answers[key] = self._ask(question, origin)
            return self._answers[key]

        return serve

    def prompts_by_row(self) -> dict[int, frozenset[str]]:
        asked: dict[int, set[str]] = {}
        for origin, prompt, system_prompt, _ in self._answers:
            asked.setdefault(origin, set()).add(f"{system_prompt}\n{prompt}".strip())
        return {origin: frozenset(prompts) for origin, prompts in asked.items() if origin >= 0}

    def prompts(self) -> list[str]:
        asked = sorted(self._answers, key=lambda key: key[0])
        return list(dict.fromkeys(f"{system}\n{prompt}".strip() for _, prompt, system, _ in asked))

    def answers_by_row(self) -> dict[int, list[str]]:
        answers: dict[int, list[str]] = {}
        for (origin, *_), answer in self._answers.items():
            answers.setdefault(origin, []).append(_text_of(answer))
        return answers

    def replies(self) -> dict[tuple[str, str], str]:
        """By prompt and system prompt."""
        texts = {key[1:3]: _text_of(answer) for key, answer in self._answers.items()}
        return {asked: text for asked, text in texts.items() if text}

    def cancel(self) -> None:
        for answer in self._answers.values():
            answer.cancel()


def _text_of(answer: Future[str]) -> str:
    given = answer.done() and not answer.cancelled() and not answer.exception()
    return answer.result() if given else ""
