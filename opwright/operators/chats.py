"""Where the text of a chat message is: plain content, a list of parts, or a tool call.

It knows the shapes of OpenAI's, Anthropic's, Gemini's and ShareGPT's messages.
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
_TEXT_KEYS = ("reasoning_content", "thinking", "text", "content", "value", "refusal")
_PART_KEYS = ("content", "value", "tool_calls", "function", "function_call")
_GEMINI_PART_KEYS = ("parts", "functionCall", "functionResponse", "function_response")


def is_message(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    if "from" in value and "value" in value:
        return isinstance(value["from"], str) and isinstance(value["value"], str | list)
    if "role" in value and isinstance(value.get("parts"), list):
        return True
    content = value.get("content")
    has_parts = isinstance(content, list) and any(
        isinstance(p, dict) and "type" in p for p in content
    )
    is_one_part = isinstance(content, dict) and content.get("type") == "text"
    has_other_text = any(
        value.get(key) for key in ("function_call", "reasoning_content", "refusal")
    )
    has_text = isinstance(content, str | list) or is_one_part or has_other_text
    return has_parts or ("role" in value and ("tool_calls" in value or has_text))


def usual_role(name: object) -> str:
    """OpenAI's name for it: system, user, assistant or tool."""
    role = name.lower() if isinstance(name, str) else ""
    return _ROLES.get(role, role)


def role_of(message: dict[str, Any]) -> str:
    return usual_role(message.get("role") or message.get("from"))


def _text_places(holder: Any) -> Iterator[tuple[Any, Any, bool]]:
    """Each container and key that holds text, and whether that is the arguments of a call."""
    if isinstance(holder, list):
        for index, item in enumerate(holder):
            yield from [(holder, index, False)] if isinstance(item, str) else _text_places(item)
    elif isinstance(holder, dict):
        for key, value in holder.items():
            is_geminis = key in ("args", "response") and "name" in holder
            if (key in ("arguments", "input") or is_geminis) and isinstance(value, str | dict):
                yield holder, key, True
            elif key in _TEXT_KEYS and isinstance(value, str):
                yield holder, key, holder.get("from") == "function_call"
            elif key in _PART_KEYS or key in _GEMINI_PART_KEYS:
                yield from _text_places(value)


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
    places = list(_text_places(message))
    tools = [str(holder["name"]) for holder, _, is_call in places if is_call and "name" in holder]
    content = message.get("content", message.get("value", message.get("parts")))
    parts = content if isinstance(content, list) else []
    media = [part for part in parts if not isinstance(part, str) and not any(_text_places(part))]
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
