"""Converts between the chat formats of OpenAI, ShareGPT and Alpaca, by way of OpenAI's."""

import json
import re
from typing import Any

from opwright.operators.chats import role_of, texts_of
from opwright.operators.contract import RejectRow, Row

# what the well-known datasets call each part of a chat
_CHAT_FIELDS = ("messages", "conversations", "conversation")
_PROMPT_FIELDS = ("instruction", "prompt", "question", "query", "problem", "input", "inputs")
_TURN_FIELDS = ("output", "response", "completion")
_REPLY_FIELDS = (*_TURN_FIELDS, "solution", "answer", "targets")
_CONTEXT_FIELDS = ("context", "contexts", "passage", "document", "documents")
_SYSTEM_FIELDS = (
    *("system", "system_prompt", "system_message", "system_instruction", "systemInstruction"),
)
_HISTORY_FIELDS = ("history", "chat_history")
_REASONING_FIELDS = ("reasoning_content", "reasoning", "thinking")
# a chat needs these, and only their owner knows how to word or attach them
_UNPLACED_FIELDS = ("choices", "options", "image", "images")
_TEMPLATE_MARK = re.compile(r"###|\[INST\]|<\||(?i:instruction|user|human):")
_SHAREGPT_NAMES = {"user": "human", "assistant": "gpt", "tool": "observation"}


def take_messages(row: Row) -> list[Row]:
    """Takes the chat's fields out of the row, whichever format they are in."""
    if chats := [k for k in _filled_fields(row, _CHAT_FIELDS) if isinstance(row[k], str | list)]:
        turns = row.pop(chats[0])
    else:
        turns = _turns_of_pair(row)
    if not isinstance(turns, list) or not all(isinstance(t, dict) and role_of(t) for t in turns):
        raise RejectRow(
            "its chat is not a list of messages that each have a role. For JSON in a "
            "cell, run parse_json first"
        )
    messages: list[Row] = []
    unanswered: list[str] = []
    for turn in turns:
        messages.append(_message_of(turn, len(messages), unanswered))
    if role_of(messages[-1]) == "user" and (replies := _filled_fields(row, _TURN_FIELDS)):
        messages.append({"role": "assistant", "content": _field_text(row.pop(replies[0]))})
    for key in _filled_fields(row, _CONTEXT_FIELDS):
        context = _field_text(row[key])
        if not any(context in text for message in messages for text in texts_of(message)):
            raise RejectRow(f"its {key} is in none of its messages. Put it in one, or remove it")
    return _take_system(row, messages) + messages


def _filled_fields(row: Row, keys: tuple[str, ...]) -> list[str]:
    # only NaN differs from itself
    return [k for k in keys if row.get(k) not in (None, "", [], {}) and row[k] == row[k]]


def _field_text(value: object) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "\n".join(value)
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else str(value)


def _take_system(row: Row, messages: list[Row]) -> list[Row]:
    """The system prompts that stand beside the messages, and are not among them too."""
    texts = []
    for key in _filled_fields(row, _SYSTEM_FIELDS):
        value = row.pop(key)
        parts = value.get("parts", value.get("content")) if isinstance(value, dict) else value
        parts = parts if isinstance(parts, list) else [parts]
        own = [part.get("text") if isinstance(part, dict) else part for part in parts]
        if not all(isinstance(text, str) for text in own):
            raise RejectRow(f"its {key} is not text")
        texts.append(_field_text(own))
    for key in _SYSTEM_FIELDS:
        if row.get(key) == "":
            del row[key]
    said = {"\n".join(texts_of(m)) for m in messages if role_of(m) == "system"}
    return [{"role": "system", "content": t} for t in dict.fromkeys(texts) if t and t not in said]


def _turns_of_pair(row: Row) -> list[Any]:
    """Of the formats that have one prompt and one reply."""
    prompts = _filled_fields(row, _PROMPT_FIELDS)
    replies = _filled_fields(row, _REPLY_FIELDS) or [key for key in _REPLY_FIELDS if key in row]
    if not prompts or not replies:
        raise RejectRow(
            "it has no messages, conversations, instruction and output, or prompt and completion"
        )
    if unplaced := _filled_fields(row, _UNPLACED_FIELDS):
        raise RejectRow(f"its {unplaced[0]} would be left out of the chat. Put it in, or remove it")
    prompt, reply = row.pop(prompts[0]), row.pop(replies[0])
    if isinstance(prompt, list) and isinstance(reply, list) and reply:
        return [*_take_history(row), *prompt, *reply]
    if reply is None or reply != reply or any(isinstance(v, list | dict) for v in (prompt, reply)):
        raise RejectRow(f"its {prompts[0]} and {replies[0]} are not both text")
    texts = [str(prompt)]
    # beside an instruction, a prompt is often the same row written out in a template
    whole = _field_text(row["prompt"]) if "prompt" in prompts[1:] else ""
    if texts[0] in whole and _TEMPLATE_MARK.search(whole):
        prompts.remove("prompt")
    for key in _filled_fields(row, _CONTEXT_FIELDS) + prompts[1:]:
        if (text := _field_text(row.pop(key))) not in texts:
            texts.append(text)
    if prompts[0] == "instruction":
        row.pop("input", None)
    answer = {"role": "assistant", "content": str(reply)}
    if reasoning := _filled_fields(row, _REASONING_FIELDS):
        answer["reasoning_content"] = _field_text(row.pop(reasoning[0]))
    return [*_take_history(row), {"role": "user", "content": "\n\n".join(texts)}, answer]


def _take_history(row: Row) -> list[Any]:
    turns = []
    for key in _HISTORY_FIELDS:
        if not isinstance(row.get(key), list):
            if _filled_fields(row, (key,)):
                raise RejectRow(f"its {key} is not a list. For JSON in a cell, run parse_json")
            continue
        for item in row.pop(key):
            if isinstance(item, list) and len(item) == 2:
                turns.append({"role": "user", "content": item[0]})
                turns.append({"role": "assistant", "content": item[1]})
            elif isinstance(item, dict):
                turns.append(item)
            else:
                raise RejectRow(f"its {key} is not a list of pairs or of messages")
    return turns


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
