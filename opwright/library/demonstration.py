"""A reference as the model should imitate it: one method, with its defaults written in.

A small model writes a method more reliably than a class, and in fewer tokens.
"""

import ast
import json
import re
import textwrap
from dataclasses import dataclass

from opwright.code import syntax
from opwright.data.examples import Example
from opwright.library.catalog import Reference


@dataclass(frozen=True)
class Demonstration:
    request: str
    examples: list[Example]
    code: str


def demonstrate(reference: Reference, language: str) -> Demonstration:
    request = (reference.requests_zh if language == "zh" else reference.requests)[0]
    description = reference.description_zh if language == "zh" else reference.description
    plain = [example for example in reference.examples if "options" not in example]
    examples = [Example(input=e["input"], output=e["output"]) for e in plain[:1]]
    return Demonstration(request, examples, _as_method(reference.source, description))


def _as_method(source: str, description: str) -> str:
    tree = ast.parse(source)
    cls = syntax.operator_class(tree)
    method = cls and syntax.function(cls.body, *syntax.BASE_OF_METHOD)
    assert cls and method
    lines = source.split("\n")
    whole = textwrap.dedent("\n".join(lines[method.lineno - 1 : method.end_lineno]))
    defaults = syntax.defaults(cls)
    text = whole.partition("\n")[2]
    if "output_key" in defaults and defaults["output_key"] is None:
        defaults["output_key"] = defaults.get("input_key")
    defaults.pop("llm_serving", None)
    # an attribute that the constructor works out is only understood with the whole class
    if set(re.findall(r"self\.(\w+)", text)) - {*defaults, "llm_serving"}:
        return source
    text = _with_defaults(text, defaults)
    argument = method.args.args[1].arg
    head = "\n".join(lines[: cls.lineno - 1])
    rejects = "from opwright import RejectRow\n" * ("RejectRow" in text)
    head = re.sub(r"\n{3,}", "\n\n", re.sub(r"from opwright import .*\n", rejects, head)).strip()
    code = f'def {method.name}(self, {argument}):\n    """{description}"""\n{text}\n'
    return f"{head}\n\n{code}".lstrip()


def _with_defaults(text: str, defaults: dict[str, object]) -> str:
    def inside_f_string(found: re.Match[str]) -> str:
        return (
            str(defaults[found[1]]) if isinstance(defaults.get(found[1]), str | int) else found[0]
        )

    def literal(found: re.Match[str]) -> str:
        return _literal(defaults[found[1]]) if found[1] in defaults else found[0]

    text = re.sub(r"\{self\.(\w+)\}", inside_f_string, text)
    return re.sub(r"self\.(\w+)", literal, text)


def _literal(value: object) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_literal, value))}]"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)
