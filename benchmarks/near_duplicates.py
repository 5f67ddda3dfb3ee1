"""Times `dedup_similar` on short documents, of which every tenth is an earlier one with one word
changed, and counts how many of those it finds.

    python -m benchmarks.near_duplicates [--rows N] [--peers-python PYTHON]

PYTHON has datatrove, spacy, nltk, xxhash<4, regex, orjson and tokenizers. Its MinHash then runs
with its defaults on the same file, in one process as `dedup_similar` does.
"""

import argparse
import json
import random
import string
import sys
import tempfile
from pathlib import Path

from benchmarks.tables import cost_of

WORDS, MOST_MEGABYTES, TIMES_AS_FAST, MOST_POINTS_LOST = 50, 1024, 2, 2
DATATROVE = """
import os, sys
os.environ["HF_HUB_OFFLINE"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
from datatrove.pipeline.dedup import minhash
from datatrove.pipeline.readers import JsonlReader
from datatrove.pipeline.writers import JsonlWriter
os.chdir(sys.argv[1])
config = minhash.MinhashConfig()
minhash.MinhashDedupSignature("signatures", config).run(JsonlReader("data").run())
for bucket in range(config.num_buckets):
    buckets = minhash.MinhashDedupBuckets("signatures", "buckets", config=config)
    buckets.run(None, bucket, config.num_buckets)
minhash.MinhashDedupCluster("buckets", "clusters", config).run()
kept = minhash.MinhashDedupFilter("clusters").run(JsonlReader("data").run())
for _ in JsonlWriter(".", "datatrove.jsonl", compression=None).run(kept):
    pass
"""


def write_documents(path: Path, count: int) -> None:
    """A copy's id is that of its original."""
    chance = random.Random(0)
    words = ["".join(chance.choices(string.ascii_lowercase, k=3 + n % 6)) for n in range(30_000)]
    with path.open("w") as file:
        for number in range(count):
            original = number - 9 - 10 * (number // 20) if number % 10 == 9 else number
            text = random.Random(original).choices(words, k=WORDS)
            if original != number:
                text[chance.randrange(WORDS)] = chance.choice(words)
            file.write(json.dumps({"id": str(original), "text": " ".join(text)}) + "\n")


def found_and_lost(out: Path, count: int) -> tuple[float, int]:
    """The percentage of the copies that are gone, and how many documents have no row left."""
    with out.open() as file:
        ids = [json.loads(line)["id"] for line in file]
    copies, distinct = count // 10, len(set(ids))
    return 100 * (1 - (len(ids) - distinct) / copies), count - copies - distinct


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--peers-python")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        (data := Path(folder, "data")).mkdir()
        write_documents(data / "rows.jsonl", arguments.rows)
        files = ["--data", str(data), "--out", f"{folder}/dedup_similar.jsonl"]
        apply = [sys.executable, "-m", "opwright", "apply", "dedup_similar", "--workers", "1"]
        costs = {"dedup_similar": cost_of([*apply, *files])}
        if arguments.peers_python:
            costs["datatrove"] = cost_of([arguments.peers_python, "-c", DATATROVE, folder])
        results = {n: found_and_lost(Path(folder, f"{n}.jsonl"), arguments.rows) for n in costs}
    for name, cost in costs.items():
        print(
            f"{name:<15}{cost.seconds:7.1f} s{cost.cpu_seconds:7.1f} CPU s{cost.megabytes:6.0f} MB"
            f"  found {results[name][0]:.1f}% of the copies, lost {results[name][1]} documents"
        )
    met = costs["dedup_similar"].megabytes < MOST_MEGABYTES
    if "datatrove" in costs:
        met &= TIMES_AS_FAST * costs["dedup_similar"].seconds <= costs["datatrove"].seconds
        met &= results["dedup_similar"][0] >= results["datatrove"][0] - MOST_POINTS_LOST
    print("met" if met else "MISSED")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
