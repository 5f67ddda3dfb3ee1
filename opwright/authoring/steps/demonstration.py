"""A reference as the model should imitate it: one method, with its defaults written in.

A small model writes a method more reliably than a class, and in fewer tokens.
"""

import ast
import json
import re
import textwrap
from dataclasses import dataclass

from opwright.code import syntax
from opwright.code.naming import name_comment
from opwright.data.examples import Example
from opwright.library.builtin import Reference


@dataclass(frozen=True)
class WorkedAnswer:
    request: str
    base: str
    examples: list[Example]
    code: str
    # what the answer says before its code
    reasoning: str = ""
    # what its task says of side tables
    arguments: tuple[str, ...] = ()


def demonstrate(reference: Reference, language: str) -> WorkedAnswer:
    reference = reference.ready_to_run()
    request = (reference.requests_zh if language == "zh" else reference.requests)[0]
    description = reference.description_zh if language == "zh" else reference.description
    plain = [example for example in reference.examples if "options" not in example]
    examples = [Example(input=e["input"], output=e["output"]) for e in plain[:1]]
    code = _as_method(reference.source, description)
    return WorkedAnswer(request, reference.base, examples, code)


def _as_method(source: str, description: str) -> str:
    cls = syntax.operator_class(syntax.parse_or_raise(source))
    method = cls and syntax.function(cls.body, *syntax.BASE_OF_METHOD)
    assert cls and method
    lines = source.split("\n")
    defaults = syntax.defaults(cls)
    if "output_key" in defaults and defaults["output_key"] is None:
        defaults["output_key"] = defaults.get("input_key")
    defaults.pop("llm_serving", None)
    derived = _derived(cls, {*defaults, "llm_serving"})
    body = [
        *(line for node in derived.values() for line in lines[node.lineno - 1 : node.end_lineno]),
        *_settled(method, lines, defaults),
    ]
    text = textwrap.indent(textwrap.dedent("\n".join(body)), "    ")
    # any other attribute that the constructor works out is only understood with the whole class
    if set(re.findall(r"self\.(\w+)", text)) - {*defaults, *derived, "llm_serving"}:
        return source
    for name in derived:
        text = re.sub(rf"self\.{name}\b", name, text)
    text = _with_defaults(text, defaults)
    head = _head("\n".join(lines[: cls.lineno - 1]), text)
    argument = method.args.args[1].arg
    code = f'def {method.name}(self, {argument}):\n    """{description}"""\n{text}\n'
    return name_comment(cls.name) + f"{head}\n\n{code}".lstrip()


def _derived(cls: ast.ClassDef, given: set[str]) -> dict[str, ast.stmt]:
    """The constructor's `self.x = ...` that read other attributes; they open the method."""
    constructor = syntax.function(cls.body, "__init__")
    return {
        target.attr: node
        for node in (constructor.body if constructor else [])
        if isinstance(node, ast.Assign)
        and isinstance(target := node.targets[0], ast.Attribute)
        and target.attr not in given
        and not any(isinstance(n, ast.Name) and n.id in given for n in ast.walk(node))
    }


def _settled(method: ast.FunctionDef, lines: list[str], defaults: dict[str, object]) -> list[str]:
    """The method's body, with each `if self.option:` reduced to the branch its default takes."""
    body, start = [], method.lineno
    for node in method.body:
        test = ast.unparse(node.test) if isinstance(node, ast.If) else ""
        if isinstance(node, ast.If) and test.startswith("self.") and test[5:] in defaults:
            taken = node.body if defaults[test[5:]] else node.orelse
            body += [line[4:] for n in taken for line in lines[n.lineno - 1 : n.end_lineno]]
            if taken and isinstance(taken[-1], ast.Return):
                break
        else:
            body += lines[start : node.end_lineno]
        start = node.end_lineno or start
    return body


def _head(head: str, body: str) -> str:
    """What stands above the class, without the imports that only the class needed."""
    imports = r"(?m)^((?:from \S+ )?import )([\w, ]+)\n"
    used = set(re.findall(r"\w+", re.sub(imports, "", head) + body))

    def needed(found: re.Match[str]) -> str:
        names = [name for name in found[2].split(", ") if name.split()[-1] in used]
        return f"{found[1]}{', '.join(names)}\n" if names else ""

    return re.sub(r"\n{3,}", "\n\n", re.sub(imports, needed, head)).strip()


def _with_defaults(text: str, defaults: dict[str, object]) -> str:
    def inside_f_string(found: re.Match[str]) -> str:
        return (
            str(defaults[found[1]]) if isinstance(defaults.get(found[1]), str | int) else found[0]
        )

    def literal(found: re.Match[str]) -> str:
        return _literal(defaults[found[1]]) if found[1] in defaults else found[0]

    text = re.sub(r"\{self\.(\w+)\}", inside_f_string, text)
    text = re.sub(r"self\.(\w+)", literal, text)
    # a text whose every placeholder was a default is no f-string any more
    return re.sub(r'(?<=[ (])f("[^"{}\n]*")', r"\1", text)


def _literal(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_literal(k)}: {_literal(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_literal, value))}]"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)
