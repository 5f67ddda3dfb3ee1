"""The packages that come with Opwright for operators to import, and those that an extra adds."""

from importlib.util import find_spec

# by module, the name that installs it
DISTRIBUTIONS = {
    **{name: name for name in ("duckdb", "ftfy", "icu4py", "jsonschema", "nameparser", "regex")},
    **{name: name for name in ("rensa", "selectolax", "sentencex", "stopwords", "tiktoken")},
    **{name: name for name in ("py3langid", "referencing", "tokenizers", "trafilatura")},
    "dateutil": "python-dateutil",
    "math_verify": "math-verify",
    "phonenumbers": "phonenumberslite",
    "stdnum": "python-stdnum",
    "yaml": "PyYAML",
}
EXTRAS = {"math_verify": "math", "py3langid": "web", "trafilatura": "web"}
# those that a model knows well enough to use unaided
_FOR_THE_WRITER = (
    *("dateutil", "regex", "ftfy", "phonenumbers", "nameparser", "selectolax", "stdnum"),
    *("jsonschema", "yaml", "math_verify", "trafilatura"),
)


def offered_modules() -> list[str]:
    return [module for module in _FOR_THE_WRITER if find_spec(module)]


def missing_extra(module: str) -> str:
    return (
        f"needs {DISTRIBUTIONS[module]}. Install it with: pip install 'opwright[{EXTRAS[module]}]'"
    )
