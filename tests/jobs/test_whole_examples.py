"""What `fix` does to a job's file when it adds examples of the whole job."""

from pathlib import Path

import yaml

from tests.tables.making import save

JOB = """\
version: 1
data: rows.jsonl
examples:
  # the usual case
  - {input: {text: a  b}, output: {text: a b}}  # from the ticket

# keep this first
steps:
  - use: tidy_whitespace
"""


def test_its_comments_stay_and_a_private_fix_makes_it_private(cli, model):
    save("rows.jsonl", [{"text": "c  d"}, {"text": "e"}])
    example = {"input": {"text": "c  d"}, "output": {"text": "c d"}}
    examples = save("examples.jsonl", [example])
    done = cli("fix", save("job.yaml", JOB), "--examples", examples, "--private")

    text = Path("job.yaml").read_text()
    job = yaml.safe_load(text)
    assert done.status == 0, done.err
    assert all(words in text for words in ("the usual case", "from the ticket", "keep this first"))
    assert (job["examples"][1:], job["private"]) == ([example], True)
