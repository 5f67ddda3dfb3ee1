"""Converts between the chat formats of OpenAI, ShareGPT and Alpaca, by way of OpenAI's."""

import json
from typing import Any

from opwright.operators.chats import role_of
from opwright.operators.contract import RejectRow, Row

# the fields that hold the prompt and the reply, in the formats that have one of each
_PAIRS = (("instruction", "output"), ("instruction", "response"), ("prompt", "completion"))
_SHAREGPT_NAMES = {"user": "human", "assistant": "gpt", "tool": "observation"}


def take_messages(row: Row) -> list[Row]:
    """Takes the chat's fields out of the row, whichever format they are in."""
    lists = [
        key for key in ("messages", "conversations", "conversation") if _is_filled(row.get(key))
    ]
    pairs = [pair for pair in _PAIRS if _is_filled(row.get(pair[0])) and pair[1] in row]
    if lists:
        turns = row.pop(lists[0])
    elif pairs:
        turns = _turns_of_pair(row, *pairs[0])
    else:
        raise RejectRow(
            "it has no messages, conversations, instruction and output, or prompt and completion"
        )
    if not isinstance(turns, list) or not all(isinstance(t, dict) and role_of(t) for t in turns):
        raise RejectRow(
            "its chat is not a list of messages that each have a role. For JSON in a "
            "cell, run parse_json first"
        )
    messages: list[Row] = []
    unanswered: list[str] = []
    for turn in turns:
        messages.append(_message_of(turn, len(messages), unanswered))
    if isinstance(row.get("system"), str) and not (messages and messages[0]["role"] == "system"):
        system = row.pop("system")
        messages[:0] = [{"role": "system", "content": system}] if system else []
    return messages


def _is_filled(value: object) -> bool:
    return isinstance(value, str | list) and bool(value)


def _turns_of_pair(row: Row, prompt_key: str, reply_key: str) -> list[Any]:
    prompt, reply = row.pop(prompt_key), row.pop(reply_key)
    if isinstance(prompt, list) and isinstance(reply, list):
        return prompt + reply
    if (
        reply is None
        or reply != reply
        or isinstance(prompt, list)
        or isinstance(reply, list | dict)
    ):
        raise RejectRow(f"its {prompt_key} and {reply_key} are not both text")
    if prompt_key == "instruction" and (more := row.pop("input", None)) and more == more:
        prompt = f"{prompt}\n\n{more}"
    history = row.pop("history") if isinstance(row.get("history"), list) else []
    if not all(isinstance(pair, list) and len(pair) == 2 for pair in history):
        raise RejectRow("its history is not a list of pairs")
    return [
        {"role": role, "content": text}
        for pair in [*history, [prompt, str(reply)]]
        for role, text in zip(("user", "assistant"), pair, strict=True)
    ]


def _message_of(turn: Row, number: int, unanswered: list[str]) -> Row:
    """ShareGPT's calls have no ids, so each result answers the oldest call that has none yet."""
    if "from" not in turn:
        return turn | {"role": turn["role"] if turn["role"] == "developer" else role_of(turn)}
    rest = {key: value for key, value in turn.items() if key not in ("from", "value")}
    message = {"role": role_of(turn), "content": turn.get("value")}
    if turn["from"] == "function_call":
        calls = _decoded(turn.get("value"))
        calls = calls if isinstance(calls, list) else [calls]
        if not all(isinstance(call, dict) and "name" in call for call in calls):
            raise RejectRow("a function_call has no name")
        unanswered[:] = [f"call_{number}_{at}" for at in range(len(calls))]
        message["content"] = None
        message["tool_calls"] = [
            {"id": name, "type": "function", "function": _function(call)}
            for name, call in zip(unanswered, calls, strict=True)
        ]
    elif message["role"] == "tool" and unanswered:
        message["tool_call_id"] = unanswered.pop(0)
    return message | rest


def _function(call: Row) -> Row:
    arguments = call.get("arguments", {})
    text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    return {"name": call["name"], "arguments": text}


def _decoded(value: Any) -> Any:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        raise RejectRow(f"the tool call {value!r:.60} is not JSON") from None


def as_openai(messages: list[Row]) -> Row:
    return {"messages": messages}


def as_sharegpt(messages: list[Row]) -> Row:
    turns: list[Row] = []
    order: list[Any] = []
    for message in messages:
        role, calls, text = role_of(message), message.get("tool_calls"), _only_text(message)
        if order and role == "tool" and message.get("tool_call_id") not in (order.pop(0), None):
            raise RejectRow(
                "its tools answer out of order, and ShareGPT has no ids to tell them apart"
            )
        rest = {
            k: v
            for k, v in message.items()
            if k not in ("role", "content", "tool_calls", "tool_call_id")
        }
        if text or not calls:
            turns.append({"from": _SHAREGPT_NAMES.get(role, role), "value": text, **rest})
        if calls:
            if not all(isinstance(c, dict) and isinstance(c.get("function"), dict) for c in calls):
                raise RejectRow("a tool call names no function")
            order = [call.get("id") for call in calls]
            made = [
                c["function"] | {"arguments": _decoded(c["function"].get("arguments", {}))}
                for c in calls
            ]
            value = json.dumps(made[0] if len(made) == 1 else made, ensure_ascii=False)
            turns.append({"from": "function_call", "value": value, **({} if text else rest)})
    return {"conversations": turns}


def as_alpaca(messages: list[Row]) -> Row:
    if any(v is not None for m in messages for k, v in m.items() if k not in ("role", "content")):
        raise RejectRow("Alpaca has no place for tool calls, or for a message's other fields")
    roles, texts = list(map(role_of, messages)), list(map(_only_text, messages))
    system = {"system": texts.pop(0)} if roles[:1] == ["system"] else {}
    if not texts or roles[len(system) :] != ["user", "assistant"] * (len(texts) // 2):
        raise RejectRow("Alpaca needs the user and the assistant in turn, and the assistant last")
    history = [texts[at : at + 2] for at in range(0, len(texts) - 2, 2)]
    return {"instruction": texts[-2], "input": "", "output": texts[-1], **system} | (
        {"history": history} if history else {}
    )


def _only_text(message: Row) -> str:
    content = message.get("content") or ""
    if isinstance(content, list) and all(
        isinstance(p, dict) and isinstance(p.get("text"), str) for p in content
    ):
        return "\n".join(part["text"] for part in content)
    if not isinstance(content, str):
        raise RejectRow("a message holds more than text, which only the openai format can")
    return content
