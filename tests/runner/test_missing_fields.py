"""`apply` refuses when no row holds what an operator reads, and only then."""

from pathlib import Path

import pytest

import opwright
from opwright.runner import sources
from tests.helpers import command, jsonl, read_jsonl

BODIES = [{"id": n, "body": f"Write to a{n}@example.com"} for n in range(300)]
LATE = [{"id": n} for n in range(300)] + [{"text": "A"}]
PAYLOADS = [{"payload": "{}"}] * 300 + [{"payload": '{"text": "A"}'}]


@pytest.fixture
def apply(cli, monkeypatch, clean_environment):
    monkeypatch.setattr(sources, "CHUNK_BYTES", 1000)

    def run(rows, *arguments, out="out.jsonl"):
        jsonl(Path("in.jsonl"), rows)
        return cli("apply", *arguments, "--data", "in.jsonl", "--out", out, "--workers", 1)

    return run


def written():
    return sorted(path.name for path in Path().iterdir() if path.suffix != ".py")


def test_a_csv_without_the_field_is_refused_and_the_old_output_stays(cli):
    Path("in.csv").write_text("id,body\n1,one\n2,two\n")
    Path("out.csv").write_text("old")
    done = cli("apply", "dedup_exact", "--data", "in.csv", "--out", "out.csv", "--dropped", "d")

    assert done.status == 2
    assert "dedup_exact reads the field 'text'" in done.err and "read is 'body'" in done.err
    assert (written(), Path("out.csv").read_text()) == (["in.csv", "out.csv"], "old")


@pytest.mark.parametrize("flags", [(), ("--limit", 5), ("--estimate",), ("--keep-going",)])
@pytest.mark.parametrize("out", ["out.jsonl", "-"])
def test_nothing_is_written_whatever_the_flags(apply, flags, out):
    done = apply(BODIES, "mask_contacts", "--set", "input_key=bdy", *flags, out=out)

    assert (done.status, done.out, written()) == (2, "", ["in.jsonl"])


@pytest.mark.parametrize("flags", [(), ("--limit", 5), ("--estimate",)])
def test_a_field_that_only_the_last_row_has_is_fine(apply, flags):
    chain = ("parse_json", "lower_text", "--set", "2.input_key=payload.text")

    assert apply(LATE, "lower_text", *flags).status == 0
    assert apply(PAYLOADS, *chain, *flags).status == 0


def test_an_empty_input_and_a_step_that_no_row_reaches_are_fine(apply):
    assert apply([], "lower_text").status == 0
    limits = ("--set", "minimum=-2", "--set", "maximum=-1")
    assert apply(BODIES, "keep_in_range", "--set", "input_key=id", *limits).status == 0


@pytest.mark.parametrize("flags", [(), ("--limit", 5), ("--estimate",)])
def test_a_field_that_an_earlier_step_removes_is_refused(apply, flags):
    done = apply(
        LATE[::-1], "pick_fields", "dedup_exact", "--set", 'drop=["text"]', *flags, out="-"
    )

    assert (done.status, done.out) == (2, "")
    assert "dedup_exact reads the field 'text'" in done.err


def test_rows_held_back_from_standard_output_all_come_out_in_order(apply):
    done = apply(PAYLOADS, "parse_json", "lower_text", "--set", "2.input_key=payload.text", out="-")

    assert done.out == '{"payload":{}}\n' * 300 + '{"payload":{"text":"a"}}\n'


def test_a_later_step_that_fails_every_row_for_its_field_names_the_nearest(apply, op):
    chain = ("pick_fields", op("op", "keep", 'return bool(row["paylod"])'))
    done = apply(PAYLOADS, *chain, "--set", 'keys=["payload"]')

    assert done.status == 2 and "read is 'payload'" in done.err


def test_standard_input_is_looked_through_without_being_used_up():
    lines = '{"id":1}\n' * 120_000
    flags = ("apply", "lower_text", "--data", "-", "--out", "-", "--workers", 1)
    refused, late = command(*flags, input=lines), command(*flags, input=lines + '{"text":"A"}\n')

    assert (refused.returncode, refused.stdout) == (2, "")
    assert late.stdout == lines + '{"text":"a"}\n'


@pytest.mark.parametrize("kind", [list, iter])
def test_rows_in_memory(apply, kind):
    with pytest.raises(opwright.InputError, match="read is 'body'"):
        opwright.apply("mask_contacts", kind(BODIES))
    assert opwright.apply("lower_text", kind(LATE)) == [*LATE[:-1], {"text": "a"}]


def test_it_can_be_allowed(apply):
    assert apply(BODIES, "lower_text", "--allow-missing-fields").status == 0
    assert read_jsonl("out.jsonl") == BODIES


def test_an_operator_may_run_on_its_own_rejects(apply, cli, op):
    apply([{"text": "A"}, {"id": 2}], op("op", "map", 'return {"n": len(row["text"])}'))
    op("op", "map", 'return {"n": len(row.get("text", ""))}')

    assert (
        cli("apply", "op.py", "--data", "out.rejects.jsonl", "--out", "-").out == '{"id":2,"n":0}\n'
    )


ASKS = 'return {"a": self.llm_serving.generate(str(row.get("%s")))}'


@pytest.mark.parametrize(
    "reads, chain",
    [
        ("bdy", ["ask.py"]),
        ("body", ["pick_fields", "ask.py", "--set", 'keys=["id"]']),
    ],
)
def test_no_model_call_is_paid_for_before_the_refusal(apply, op, model, reads, chain):
    op("ask", "map", ASKS % reads)

    assert (apply(BODIES, *chain).status, model.requests) == (2, [])


def test_a_step_after_a_model_is_warned_of_early_and_refused_at_the_end(apply, op, model):
    model.fallback = lambda prompt: "yes"
    done = apply(BODIES[:3], op("ask", "map", ASKS % "body"), "mask_contacts", out="-")

    assert (done.status, done.out) == (2, "")
    assert done.err.index("will be refused unless") < done.err.index("error: mask_contacts reads")


def test_a_stream_that_ends_early_does_not_hide_a_field_that_comes_later(apply, op):
    chain = ("parse_json", "lower_text", op("first", "transform", "yield next(iter(rows))"))

    assert (
        apply(PAYLOADS[:-1] * 20 + PAYLOADS, *chain, "--set", "2.input_key=payload.text").status
        == 0
    )


def test_answers_that_had_to_be_paid_for_outlast_the_refusal(apply, op, model):
    model.fallback = lambda prompt: '{"text": "A"}'
    chain = (op("ask", "map", ASKS % "body"), "parse_json", "lower_text", "--set", "2.input_key=a")

    for flags in ((), ("--resume",)):
        refused = apply(BODIES[:3], *chain, "--set", "3.input_key=a.txt", *flags)
        assert refused.status == 2 and "--resume" not in refused.err
    assert apply(BODIES[:3], *chain, "--set", "3.input_key=a.text").status == 0
    assert len(model.requests) == 3
