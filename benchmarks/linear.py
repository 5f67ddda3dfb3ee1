"""Whether each library operator takes time linear in the length of one value. [--bytes N] [--few]

It times a value of repeated characters, brackets or spaces, and one an eighth as long. Linear work
gives a ratio near 8, and quadratic work one near 64. Exits with 1 if a ratio is over 24.
"""

import argparse
import json
import tempfile
import time
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import opwright
from opwright.code import syntax
from opwright.library.builtin import Reference, built_in
from opwright.operators.bases import Operator
from opwright.operators.contract import ContractError
from opwright.serving import Serving

FEW = ["a", " ", "[", "(a) [1] <b> "]
UNITS = [
    *FEW,
    *("(", "<", "{", "\n", "\t", ".", "1", "-", "|", "`", "$", "*", '"', ":", "@", "\\", "#"),
    *("市", "ก", "😀", "🇳", "\u0301", "a ", "1 ", "1.", "1,", "1-", "A. ", "a\n", "a@", "a.", "a:"),
    *("<a", "<div>", '<a b="', "<!--", "&#1", "[1,", "[a](", "www.", "http://a/(", "\\boxed{"),
    *("References\n", "answer is ", "sk-", "token=", "AB12 ", "202-555-0142 "),
    *("key ", "password: ", "curl ", "a [at] ", "<h2>", "<code>\n", "Notes\n\n", "http://a/市/"),
]
# below this, a time is noise
_LEAST_SECONDS, _WORST_RATIO = 0.02, 24


class Refusing(Serving):
    def ask(self, prompts: list[str], system_prompt: str) -> list[str]:
        raise opwright.RejectRow("the model's own time is not the operator's")


def seconds(operator: Operator, reference: Reference, value: str) -> float:
    given = reference.examples[0]["input"]
    row = given[0] if isinstance(given, list) else given
    cls = syntax.operator_in(reference.source)
    key = (syntax.defaults(cls) if cls else {}).get("input_key", next(iter(row)))
    start = time.process_time()
    # a refusal is a result too
    with suppress(ValueError, ContractError):
        for _ in operator([{**row, key: value}]):
            pass
    return time.process_time() - start


def operators(folder: Path, names: list[str]) -> Iterator[tuple[Operator, Reference]]:
    for reference in (built_in()[name] for name in names or built_in()):
        options: dict[str, Any] = reference.sample_options | {"llm_serving": Refusing()}
        for name, rows in reference.examples[0].get("tables", {}).items():
            options[name] = folder / f"{name}.jsonl"
            options[name].write_text("".join(json.dumps(row) + "\n" for row in rows))
        # otherwise each piece holds a copy of the whole
        if reference.name in ("split_chunks", "split_sentences"):
            options["output_key"] = "text"
        yield opwright.load(reference.name, allow_missing_fields=True, **options), reference


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--bytes", type=int, default=1_000_000)
    parser.add_argument("--few", action="store_true", help=f"only {FEW}")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    results = []
    with tempfile.TemporaryDirectory() as folder:
        for operator, reference in operators(Path(folder), arguments.names):
            seconds(operator, reference, "")
            for unit in FEW if arguments.few else UNITS:
                count = arguments.bytes // len(unit.encode())
                short = seconds(operator, reference, unit * (count // 8))
                long = seconds(operator, reference, unit * count)
                ratio = long / max(short, _LEAST_SECONDS / 8)
                results.append((long, ratio, reference.name, unit))
    faults = [result for result in results if result[1] > _WORST_RATIO]
    for title, shown in (("Slowest", sorted(results)[::-1][:8]), ("Not linear", faults)):
        print(f"{title}: {len(shown)} of {len(results)}")
        for long, ratio, name, unit in shown:
            print(f"  {name} on {unit!r}: {long:.2f} s, ratio {ratio:.0f}")
    return int(bool(faults))


if __name__ == "__main__":
    raise SystemExit(main())
