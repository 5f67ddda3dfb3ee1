"""What each page of the manual takes for granted, and which of its commands are not run."""

import gzip
import json
from dataclasses import dataclass, field

from tests.docs.blocks import MANUAL, blocks_of
from tests.helpers import EXAMPLES, RIGHT, ROOT, ROWS, operator
from tests.jobs.shop import outline
from tests.review.prices import NAIVE
from tests.scripted import fenced


@dataclass(frozen=True)
class Page:
    # the reader's own files, by name: text or bytes. Each is there when a block starts
    files: dict = field(default_factory=dict)
    # the model gives the reply of the first phrase that its prompt holds. A reply may also be a
    # function of the prompt
    replies: dict = field(default_factory=dict)
    # the reasons, by a piece of the shell command or Python block
    not_run: dict = field(default_factory=dict)
    # the exit status, by a piece of a command that is meant to end with one other than 0; or a
    # list, with a status for each time that it is run
    exits: dict = field(default_factory=dict)
    # how many lines each of these files has at the end
    leaves: dict = field(default_factory=dict)
    # whether each `text` block is output of the shell block before it
    quotes_output: bool = False


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


DOMAIN = fenced(
    "def map(self, row):\n"
    '    return {"domain": (row.get("email") or "").partition("@")[2].lower() or None}'
)
COUNTS = operator("map", 'return {"n": len(row["text"].split())}')
CLEANS = operator("map", 'return {"text": " ".join(row["text"].split())}')
KEEPS_BREAKS = 'def map(self, row):\n    return {"text": (row["text"] or "").strip(" ")}'
SURVIVES = 'def map(self, row):\n    return {"text": " ".join((row["text"] or "").split())}'
TEXTS = ["Win free money at our  casino, today and on every other day of the week", "short"]
BODIES = lines({"text": text, "body": text} for text in TEXTS)
TASK = (ROOT / "benchmarks/tasks.jsonl").read_text(encoding="utf-8").partition("\n")[0]
TOTAL = (ROOT / "examples/total.py").read_text(encoding="utf-8")
STAY = """def map(self, row):
    schema = {"type": "object", "required": ["sentiment", "nights"]}
    return self.llm_serving.generate_json("Review: " + row["text"], schema)"""
ANSWERED = """def keep(self, row):
    return bool(row["messages"]) and row["messages"][-1]["role"] == 'assistant'"""
MENDED = """def map(self, row):
    digits = row["price"].replace(",", "").replace(".", "")
    return {"amount": int(digits) / 100}"""
BY_CITY = """def query(self):
    return ('select city, sum(amount::double) as total from rows join customers on customer = id '
            'group by city order by city')"""
OPERATORS_PAGE = MANUAL["operators.md"].read_text(encoding="utf-8")

INSTALLS = "it installs packages"
SERVES = "it serves until it is stopped; tests/web drives it"
IN_HOST = "it needs a DataGenFlow checkout; tests/host runs the same steps on one"
IN_FRAMEWORK = "it needs the framework; .ci/frameworks runs exports in the real one"

PAGES = {
    "README.md": Page(
        replies={"Add domain": DOMAIN},
        not_run={
            "make demo": "it downloads the embedded model; its one command is run here",
            "make test": "it is what runs this test",
        },
    ),
    "apply.md": Page(
        files={
            "crawl/a.jsonl.gz": gzip.compress(BODIES.encode()),
            "clean.py": CLEANS,
            "clean.rejects.jsonl": (ROOT / "tests/formats/rows.rejects.jsonl").read_text(),
        },
        replies={"line breaks": fenced(KEEPS_BREAKS), "": fenced(SURVIVES)},
    ),
    "commands.md": Page(files={"rows.jsonl": lines(ROWS)}, replies={"": fenced(RIGHT)}),
    "datagenflow.md": Page(
        replies={"Add domain": DOMAIN},
        not_run={"../DataGenFlow": IN_HOST, "qa_export.jsonl": IN_HOST},
    ),
    "evaluation.md": Page(
        # one task of the thirty; tests/evaluation proves them all
        files={"benchmarks/tasks.jsonl": TASK},
        replies={"": fenced(json.loads(TASK)["solution"])},
    ),
    "examples.md": Page(
        replies={
            "listed in the file words": fenced('DropListedWords(input_key="text")'),
            "two fields about text": fenced(STAY),
            "role of messages[-1]": fenced(ANSWERED),
            "Review: Five nights": '{"sentiment": "negative", "nights": 5}',
            "Review: ": '{"sentiment": "positive", "nights": 2}',
        },
        exits={"--max-calls": 1},
        leaves={
            "out/pages.jsonl": 6,
            "out/pages.dropped.jsonl": 7,
            "out/reviews.csv": 13,
            "out/chats.jsonl": 4,
        },
    ),
    "export.md": Page(
        not_run={
            "from dataflow": IN_FRAMEWORK,
            "from dbgpt": IN_FRAMEWORK,
            ".ci/frameworks": INSTALLS,
            "../DataGenFlow": IN_HOST,
        }
    ),
    "interactive.md": Page(
        not_run={"--workflow interactive": "it needs a person; tests/interactive plays one"}
    ),
    "jobs.md": Page(
        replies={
            "You plan a data job": outline(
                {"name": "unique", "does": "x", "use": "dedup_exact", "set": {"input_key": "order"}}
            ),
            "status is paid": fenced('def keep(self, row):\n    return row["status"] == "paid"'),
        },
        leaves={"out/totals.csv": 4, "out/open.csv": 2},
    ),
    "library.md": Page(
        files={
            "rows.jsonl": BODIES,
            "blocklist.txt": "casino\n",
            "chats.jsonl": lines(
                [{"messages": [{"role": role, "content": "Hi"} for role in ("user", "assistant")]}]
            ),
        },
        leaves={"clean.jsonl": 1},
    ),
    "matching.md": Page(
        files={"signups.jsonl": (ROOT / "examples/signups.jsonl").read_text(encoding="utf-8")},
        replies={"": DOMAIN},
        not_run={"KeepByLength(": "it is a model's reply, which is parsed and never run"},
    ),
    "models.md": Page(
        replies={"": fenced(RIGHT.replace('row["text"]', 'row["raw_content"]'))},
        not_run={"anthropic/": "it calls a hosted model"},
    ),
    "operators.md": Page(files={"words.py": blocks_of(OPERATORS_PAGE)[0].text}),
    "pack-jobs.md": Page(files={"letters.jsonl": BODIES}),
    "private.md": Page(replies={"Add domain": DOMAIN, "": "A summary."}),
    "ray.md": Page(
        not_run={"pip install": INSTALLS, "--engine ray": "it needs a cluster; .ci/ray starts one"}
    ),
    "reports.md": Page(replies={"Add domain": DOMAIN}),
    "review.md": Page(
        replies={"expected 1299.0": fenced(MENDED), "": fenced(NAIVE)}, exits={"--strict": 1}
    ),
    "sandbox.md": Page(replies={"": "OK"}),
    "tables.md": Page(
        files={
            "orders.csv": "customer,amount\nc1,2.50\nc2,4\nc1,1\nc3,8\n",
            "customers.csv": "id,city\nc1,Oslo\nc2,Lima\nc3,Oslo\n",
        },
        replies={"": fenced(BY_CITY)},
        not_run={"make bench-tables": "it takes many minutes"},
        leaves={"cities.csv": 3},
    ),
    "tutorial.md": Page(
        replies={"Add total": fenced(TOTAL)},
        not_run={"pip install": INSTALLS, ".venv": INSTALLS},
        exits={"apply standardise_dates": [1, 0], "day_first=false": 1},
        leaves={"out/orders.csv": 121},
        quotes_output=True,
    ),
    "ui.md": Page(not_run={"pip install": INSTALLS, "opwright ui": SERVES}),
    "workflows.md": Page(
        files={"examples.jsonl": lines(EXAMPLES), "words.py": COUNTS}, replies={"": fenced(RIGHT)}
    ),
    "writing.md": Page(replies={"Add domain": DOMAIN}),
}
