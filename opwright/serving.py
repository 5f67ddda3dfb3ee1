"""The three ways an operator calls a model, on top of one way to ask."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from opwright.operators.contract import ContractError, RejectRow

_JSON_STARTS_TRIED = 50
# opens a sentence whose value only illustrates the answer
_ILLUSTRATES = re.compile(
    r"(?i)(?:\bfor (?:example|instance),|\be\.g\.|\bif\b.*\bwould\b)[^.\n]*\Z"
)
_ANNOTATIONS = ("title", "description", "default", "examples", "definitions")


class JsonPrompt(str):
    """A prompt that carries its schema along, for a service that can keep an answer to one."""

    schema: Any
    # its paragraph that asks for that schema, which is the same for every row
    form: str

    def with_form_first(self) -> str:
        before, _, after = self.rpartition(f"\n\n{self.form}")
        return f"{self.form}\n\n{before}{after}"


def json_prompt(text: str, schema: Any, form: str) -> JsonPrompt:
    prompt = JsonPrompt(text)
    prompt.schema, prompt.form = schema, form
    return prompt


class Serving:
    def ask(self, prompts: list[str], system_prompt: str) -> list[str]:
        raise NotImplementedError

    def generate(self, prompt: str, system_prompt: str = "") -> str:
        return self.generate_from_input([prompt], system_prompt)[0]

    def generate_from_input(self, prompts: Iterable[str], system_prompt: str = "") -> list[str]:
        if isinstance(prompts, str):
            raise ContractError(
                "generate_from_input takes a list of prompts and returns a list. "
                "For one prompt, call generate(prompt)."
            )
        prompts = list(prompts)
        for prompt in (*prompts, system_prompt or ""):
            if not isinstance(prompt, str):
                raise ContractError(f"A prompt must be a str, not {type(prompt).__name__}.")
        return self.ask(prompts, system_prompt or "") if prompts else []

    def generate_json(self, prompt: str, schema: dict[str, Any], system_prompt: str = "") -> Any:
        # the schema is generated code's, so it is checked where that code runs, never in the parent
        import jsonschema

        if not isinstance(prompt, str):
            raise ContractError(f"A prompt must be a str, not {type(prompt).__name__}.")
        try:
            jsonschema.Draft202012Validator.check_schema(schema)
        except jsonschema.SchemaError as error:
            raise ContractError(f"generate_json got no JSON Schema: {error.message}") from None
        meant, form, retry = _meant(schema), _wanted(schema), ""
        validator = jsonschema.Draft202012Validator(meant)
        for _ in range(2):
            question = json_prompt(f"{prompt}\n\n{form}{retry}", meant, form)
            answer = self.generate(question, system_prompt)
            problems = []
            for value in _values_in(answer, schema):
                problem = next(validator.iter_errors(value), None)
                if problem is None:
                    return value
                problems.append(problem.message[:300])
            reason = problems[0] if problems else "it is not JSON"
            retry = f"\n\nYour answer {json.dumps(answer[:300])} was wrong: {reason}. Answer again."
        raise RejectRow(f"the model's answer did not fit the schema twice: {reason}")


def _meant(schema: dict[str, Any]) -> dict[str, Any]:
    """A schema that is only `{field: its schema}` would let any answer through."""
    import jsonschema

    draft = jsonschema.Draft202012Validator
    known = {*draft.VALIDATORS, *_ANNOTATIONS}
    if not schema or any(key in known or str(key).startswith("$") for key in schema):
        return schema
    is_schema = draft(draft.META_SCHEMA).is_valid
    properties = {key: value for key, value in schema.items() if is_schema(value)}
    return {"type": "object", "properties": properties, "required": list(schema)}


def _wanted(schema: dict[str, Any]) -> str:
    # a small model that is shown a schema for a label tends to answer with the schema
    if "enum" in schema:
        choices = ", ".join(json.dumps(choice, ensure_ascii=False) for choice in schema["enum"])
        return f"Answer with exactly one of these JSON values and nothing else: {choices}"
    return (
        "Answer with one JSON value and nothing else. It must fit this JSON Schema: "
        + json.dumps(schema, ensure_ascii=False)
    )


def _values_in(answer: str, schema: dict[str, Any]) -> Iterator[Any]:
    """What the answer may mean: itself, an object in prose, a fenced block, or a bare label."""
    decoder = json.JSONDecoder(parse_constant=int)  # int() refuses NaN and Infinity
    fenced = re.findall(r"```[a-z]*\s*(.*?)```", answer, flags=re.DOTALL)
    # small models like to explain themselves below their answer
    opening, _, rest = answer.strip().partition("\n\n")
    stands_alone = re.search(r"(?im)^\s*[{\[]|(?:answer|result|output|final)\b.{0,20}[{\[]", rest)
    for text in (answer, "" if stands_alone else opening):
        with suppress(ValueError, RecursionError):
            yield decoder.decode(text.strip())
    yield from _values_in_prose(answer, decoder)
    for text in (*reversed(fenced), opening):
        with suppress(ValueError, RecursionError):
            if not text.lstrip().startswith(("{", "[")):
                yield decoder.decode(text.strip())
    word = opening.strip(" \n.\"'`*").casefold()
    yield from (c for c in schema.get("enum", ()) if isinstance(c, str) and c.casefold() == word)


def _values_in_prose(answer: str, decoder: json.JSONDecoder) -> list[Any]:
    """The last comes first, since a first try stands before the answer, and illustrations last."""
    values: list[Any] = []
    illustrations: list[Any] = []
    end = 0
    for _ in range(_JSON_STARTS_TRIED):
        if not (start := re.compile(r"[{\[]").search(answer, end)):
            break
        try:
            lead_in = answer[end : start.start()][-100:]
            value, end = decoder.raw_decode(answer, start.start())
            (illustrations if _ILLUSTRATES.search(lead_in) else values).insert(0, value)
        except (ValueError, RecursionError):
            end = start.end()
            # what lies inside broken JSON is only a part of it, and what came before was a draft
            if re.compile(r'\s*["{\[\d]').match(answer, end):
                values, illustrations, end = [], [], _end_of_brackets(answer, start.start())
    return values + illustrations


def _end_of_brackets(text: str, start: int) -> int:
    depth = 0
    for found in re.compile(r'"(?:[^"\\]|\\.)*"?|[][{}]').finditer(text, start):
        depth += (found[0] in "[{") - (found[0] in "]}")
        if not depth:
            return found.end()
    return len(text)
