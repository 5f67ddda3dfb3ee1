import json
from pathlib import Path

import pytest

from tests.tables.making import table_operator


@pytest.fixture
def queried(cli):
    """The lines that `apply` makes of these lines with this SQL."""

    def run(sql, lines, *flags, status=0, arguments=""):
        Path("op.py").write_text(table_operator(sql, arguments))
        texts = [line if isinstance(line, str) else json.dumps(line) for line in lines]
        Path("in.jsonl").write_text("".join(f"{text}\n" for text in texts), encoding="utf-8")
        done = cli("apply", "op.py", "--data", "in.jsonl", "--out", "out.jsonl", *flags)
        assert done.status == status, done.err
        if status:
            assert not Path("out.jsonl").exists()
            return done.err
        return Path("out.jsonl").read_text(encoding="utf-8").splitlines()

    return run
