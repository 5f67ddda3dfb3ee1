"""The web recipe's Gopher, C4 and FineWeb steps beside datatrove's, on the same documents.

Each runs once, as a whole process with one worker; Opwright's is sandboxed. The times are CPU time,
children included. Exits with 1 unless 99% of the decisions agree and Opwright is twice as fast.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import yaml

from opwright.library.builtin import recipes

STEPS = ("keep_gopher_repetition", "keep_gopher_quality", "clean_c4", "keep_fineweb_quality")


def cpu_seconds(*command: object) -> float:
    before = sum(os.times()[2:4])
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    return sum(os.times()[2:4]) - before


def by_id(*files: Path) -> dict[str, Any]:
    rows = (json.loads(line) for file in files for line in file.read_bytes().splitlines())
    return {row["id"]: row for row in rows}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="JSON Lines, with a text and a text as id")
    parser.add_argument("--peers-python", required=True, help="one with datatrove and spacy")
    parser.add_argument("--out", type=Path, help="a folder to leave both outputs in")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, data = arguments.out or Path(scratch), arguments.data
        job = yaml.safe_load(recipes()["web_text"].read_bytes())
        job["steps"] = [step for step in job["steps"] if step["use"] in STEPS]
        (folder / "job.yaml").write_text(yaml.safe_dump(job))
        flags = ("--data", data, "--out", folder / "ours.jsonl", "--workers", 1)
        our_time = cpu_seconds(
            sys.executable, "-m", "opwright", "apply", folder / "job.yaml", *flags
        )
        peer = (arguments.peers_python, Path(__file__).with_name("peers.py"), "datatrove_filters")
        their_time = cpu_seconds(*peer, data, folder / "theirs")
        ours, theirs = by_id(folder / "ours.jsonl"), by_id(*folder.glob("theirs/*.jsonl"))
        dropped = by_id(*folder.glob("theirs/dropped/*.jsonl"))
    total, differing = len(by_id(data)), ours.keys() ^ theirs.keys()
    agreement = 1 - len(differing) / total
    other_text = sum(ours[key]["text"] != theirs[key]["text"] for key in ours.keys() - differing)
    print(f"{total} documents: Opwright keeps {len(ours)}, and datatrove {len(theirs)}")
    print(f"the same decision on {agreement:.2%}; {other_text} that both keep differ in their text")
    causes = Counter(
        f"only datatrove drops ({dropped[key]['metadata']['filter_reason']})"
        if key in dropped
        else "only Opwright drops"
        for key in differing
    )
    for cause, count in causes.most_common():
        print(f"  {count} {cause}")
    print(f"{our_time:.1f} s against {their_time:.1f} s: {their_time / our_time:.1f} times as fast")
    return int(agreement < 0.99 or their_time < 2 * our_time)


if __name__ == "__main__":
    raise SystemExit(main())
