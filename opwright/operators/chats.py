"""Where the text of a chat message is: plain content, a list of parts, or a tool call.

It knows the shapes of OpenAI's, Anthropic's, Gemini's, Bedrock's and ShareGPT's messages.
"""

import json
from collections.abc import Callable, Iterator
from typing import Any

from opwright.operators.json_values import edit_json, is_json

_ROLES = {
    **{"human": "user", "gpt": "assistant", "chatgpt": "assistant", "bot": "assistant"},
    **{"model": "assistant", "function_call": "assistant", "developer": "system"},
    **{"observation": "tool", "function": "tool", "function_response": "tool"},
}
# where a message holds text, beside its content
_OTHER_TEXT_KEYS = (
    *("reasoning_content", "reasoning", "reasoning_details", "thinking", "refusal", "audio"),
    *("tool_calls", "function_call"),
)
_MESSAGE_KEYS = (*_OTHER_TEXT_KEYS, "content", "value", "parts", "text", "summary")
# where text is at any depth in those
_TEXT_KEYS = (
    *("text", "content", "value", "parts", "reasoning_content", "reasoning", "thinking", "summary"),
    *("refusal", "transcript", "cited_text", "code", "stdout", "stderr", "tool_calls"),
)
# what a tool is given and what it gives back: text, or JSON of any shape
_TOOL_KEYS = ("arguments", "input", "args", "response", "result", "output", "json")
_PART_TYPES = {"text", "image", "audio", "video", "file", "document", "result"}


def is_message(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    if "from" in value and "value" in value:
        return isinstance(value["from"], str) and isinstance(value["value"], str | list | dict)
    content = value.get("content")
    if "tool_calls" in value or (isinstance(content, list) and any(map(_has_type, content))):
        return True
    if "role" not in value:
        # an item of OpenAI's Responses API
        return "type" in value and ("call_id" in value or value["type"] == "reasoning")
    has_content = isinstance(content, str | list | dict) or isinstance(value.get("parts"), list)
    return has_content or any(value.get(key) for key in _OTHER_TEXT_KEYS)


def _has_type(part: Any) -> bool:
    return isinstance(part, dict) and "type" in part


def usual_role(name: object) -> str:
    """OpenAI's name for it: system, user, assistant or tool."""
    role = name.lower() if isinstance(name, str) else ""
    return _ROLES.get(role, role)


def role_of(message: dict[str, Any]) -> str:
    return usual_role(message.get("role") or message.get("from"))


def _text_places(message: dict[str, Any]) -> Iterator[tuple[Any, Any, bool]]:
    """Each container and key that holds text, and whether that is a tool's input or output."""
    for key, value in message.items():
        if key in ("content", "value") and _is_tool_data(message, value):
            yield message, key, True
        elif key in _MESSAGE_KEYS or (key in _TOOL_KEYS and "call_id" in message):
            yield from _places_at(message, key)


def _is_tool_data(message: dict[str, Any], content: Any) -> bool:
    if message.get("from") == "function_call":
        return isinstance(content, str | list | dict)
    return role_of(message) == "tool" and _is_record(content)


def _is_record(value: Any) -> bool:
    """An object, or a list with one, that is no part of a message."""
    items = value if isinstance(value, list) else [value]
    kinds = [
        str(item.get("type", "text" if list(item) == ["text"] else ""))
        for item in items
        if isinstance(item, dict)
    ]
    return any(_PART_TYPES.isdisjoint(kind.split("_")) for kind in kinds)


def _places_at(holder: Any, key: Any) -> Iterator[tuple[Any, Any, bool]]:
    value = holder[key]
    is_result = key == "content" and str(holder.get("type")).endswith("tool_result")
    is_payload = key in _TOOL_KEYS and isinstance(value, str | dict)
    if is_payload or ((key in _TOOL_KEYS or is_result) and _is_record(value)):
        yield holder, key, True
    elif isinstance(value, str):
        if key in _TEXT_KEYS or (key == "data" and holder.get("type") == "text"):
            yield holder, key, key == "tool_calls"
    elif isinstance(value, dict):
        for inner in value:
            yield from _places_at(value, inner) if inner != "annotations" else ()
    elif isinstance(value, list):
        for index, item in enumerate(value):
            if not isinstance(item, str):
                yield from _places_at(value, index)
            elif key in _TEXT_KEYS or key in _TOOL_KEYS:
                yield value, index, False


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def texts_of(message: dict[str, Any]) -> list[str]:
    """A call's arguments are one JSON text."""
    return [_as_text(holder[key]) for holder, key, _ in _text_places(message)]


def edit_texts(message: dict[str, Any], edit: Callable[[str], Any], keeps_json: bool) -> None:
    """`edit` gets each text in a call's arguments alone, unless it `keeps_json` valid itself."""
    for holder, key, is_call in list(_text_places(message)):
        text = _as_text(holder[key])
        if is_call and not keeps_json and is_json(text):
            # ShareGPT has the tool's name beside its arguments
            name = json.loads(text).get("name") if key == "value" and text[0] == "{" else None

            def edit_value(label: str, value: str, _: bool, name: object = name) -> object:
                return value if (label, value) == ("name", name) else edit(value)

            made = edit_json(text, edit_value)
        else:
            made = edit(text)
        if made != text:
            holder[key] = made if isinstance(holder[key], str) else json.loads(made)


def turn_of(message: dict[str, Any]) -> dict[str, Any]:
    """Its role, its text, and what else it shows: the tools that it calls, and its images."""
    calls = [h for h, key, _ in _text_places(message) if key in ("arguments", "input", "args")]
    tools = [str(call["name"]) for call in calls if "name" in call]
    content = message.get("content", message.get("value", message.get("parts")))
    parts = content if isinstance(content, list) and not _is_tool_data(message, content) else []
    media = [
        part
        for index, part in enumerate(parts)
        if not isinstance(part, str) and not any(_places_at(parts, index))
    ]
    return {
        "role": role_of(message),
        "text": "\n".join(texts_of(message)),
        "tools": tools,
        "media": media,
    }


def transcript(messages: list[dict[str, Any]]) -> str:
    lines = []
    for turn in map(turn_of, messages):
        calls = f" (calls {', '.join(turn['tools'])})" if turn["tools"] else ""
        shown = " [attachment]" * len(turn["media"])
        lines.append(f"{turn['role'] or 'message'}{calls}: {turn['text']}{shown}")
    return "\n\n".join(lines)


def prompt_text(value: Any) -> str:
    """A value as a model should read it. Empty if there is nothing to ask about."""
    # only NaN differs from itself
    if value is None or value != value or value in ([], {}):
        return ""
    if isinstance(value, list) and all(map(is_message, value)):
        return transcript(value)
    return str(value) if str(value).strip() else ""


def dialogue_and_setting(value: Any) -> tuple[Any, str]:
    """Of turns: what is said, and apart from it the system prompt, tools and images."""
    if not isinstance(value, list) or not all(isinstance(t, dict) and "media" in t for t in value):
        return value, ""
    said = [turn for turn in value if turn["role"] != "system"] or value
    setting = [turn["text"] for turn in value if turn["role"] == "system" and said is not value]
    setting += [item for turn in value for item in turn["tools"] + turn["media"]]
    return "\n".join(turn["text"] for turn in said), json.dumps(setting) if setting else ""
