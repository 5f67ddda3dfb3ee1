"""What a command costs beside importing litellm: python -m benchmarks.startup"""

import json
import os
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import compare
from tests.scripted import ScriptedModel, fenced

OPERATOR = 'def map(self, row):\n    return {"words": len(row["text"].split())}'


def main() -> int:
    model = ScriptedModel()
    model.fallback = lambda _: fenced(OPERATOR)
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(
            LITELLM_LOCAL_MODEL_COST_MAP="True",
            OPWRIGHT_HOME=folder,
            OPWRIGHT_MODEL="scripted",
            OPWRIGHT_API_BASE=model.url,
        )
        data, out = Path(folder, "rows.jsonl"), f"{folder}/words.py"
        data.write_text("".join(json.dumps({"text": f"{n} word " * 40}) + "\n" for n in range(20)))
        opwright = [sys.executable, "-m", "opwright"]
        write = [*opwright, "write", "count the words", "--data", str(data), "--out", out]
        met = compare(
            ("import litellm", [sys.executable, "-c", "import litellm"]),
            {
                "write": ([*write, "--no-cache"], 1.3),
                "check": ([*opwright, "check", out, "--data", str(data)], 0.25),
                "match": ([*opwright, "match", "too short to be useful"], 0.25),
            },
            rounds=5,
        )
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
