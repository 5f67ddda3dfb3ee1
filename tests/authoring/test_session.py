"""A session that is stopped, changed, stored and taken up again."""

import math
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import pytest

from opwright import ModelError
from opwright.authoring import loop
from opwright.authoring.draft import Check, Draft
from opwright.authoring.events import StepEnded, StepFailed, StepStarted
from opwright.authoring.result import outcome_of
from opwright.authoring.session import Session
from opwright.commands.setup import Setup, new_session
from opwright.data.examples import Example, read_examples
from opwright.sandbox.limits import Limits
from tests.helpers import CRASHES, EXAMPLES, RIGHT, ROWS, WRONG, jsonl, operator
from tests.scripted import fenced

SPACES = RIGHT.replace("split()", 'split(" ")')
DOUBLE = Example(input={"text": "a  b"}, output={"n": 2})
COUNTS = operator("map", 'return {"n": len(row["text"].split())}').replace(
    "    def map", "    def __init__(self, **options):\n        pass\n\n    def map"
)


def session_on(data=ROWS, **setup):
    asked = {"target": "count the words", "examples": read_examples(EXAMPLES)}
    return new_session(Setup(data, **setup), may_download=False, **asked)


async def checked(**setup):
    session = session_on(**setup)
    session.edit(COUNTS)
    await session.check()
    assert session.draft.verdict == "verified"
    return session


@pytest.mark.parametrize(
    "change",
    [
        {"examples": [DOUBLE]},
        {"target": "count the letters"},
        {"options": {"n": 1}},
        {"regressions": [{"text": None}]},
        {"limits": Limits(timeout=1)},
    ],
    ids=lambda change: next(iter(change)),
)
async def test_a_verdict_is_absent_for_any_other_request(change):
    session = await checked()
    earlier = {name: getattr(session.request, name) for name in change}
    session.change(output_path="op.py", **change)
    session.save()

    assert (outcome_of(session).verdict, Path("op.py").exists()) == ("untested", False)
    session.change(**earlier)
    assert session.draft.verdict == "verified"


async def test_a_verdict_is_absent_for_other_data_or_an_edited_file():
    Path("table.txt").write_text("a")
    session = await checked(files={"table": "table.txt"})
    context, session.context = session.context, session_on(ROWS[:1]).context
    assert session.draft.check is None
    session.context = context
    assert session.draft.check

    Path("table.txt").write_text("ab")
    assert session.draft.check is None


async def test_it_stops_half_way_takes_a_new_example_and_goes_on_from_json(model):
    data = jsonl(Path("rows.jsonl"), ROWS)
    session = session_on(data)
    model.replies = [fenced(CRASHES), fenced(SPACES)]
    await loop.run(session)
    stored = Session.from_json(session.to_json(), session_on(data).context)

    assert outcome_of(stored) == outcome_of(session) and stored.passed
    assert stored.timeline.steps == session.timeline.steps
    stored.change(examples=[*stored.request.examples, DOUBLE])
    model.replies = [fenced(RIGHT)]
    await loop.run(stored)
    lineage = [(draft.origin, draft.parent) for draft in stored.drafts]
    assert lineage == [("model", None), ("repair", 1), ("repair", 2)]
    assert stored.passed and "expected 2, got 3" in model.prompt(2)


async def test_json_keeps_every_value_of_a_request():
    odd = {"nan": math.nan, "big": 10**30, "half": "\ud800"}
    session = session_on()
    session.change(examples=[Example(input=odd, output=True)], options=odd, regressions=[odd])

    assert repr(Session.from_json(session.to_json(), session.context).request) == repr(
        session.request
    )


async def test_a_stored_verdict_does_not_hold_once_the_data_has_changed():
    data = jsonl(Path("rows.jsonl"), ROWS)
    text = (await checked(data=data)).to_json()
    jsonl(data, [*ROWS, {"text": None}])

    assert Session.from_json(text, session_on(data).context).draft.verdict == "untested"


async def test_listeners_hear_each_step_and_the_one_that_failed(model):
    session, heard = session_on(), []
    session.timeline.listeners.append(heard.append)
    model.replies = [fenced(WRONG)]
    with pytest.raises(ModelError) as caught:
        await loop.run(session)

    assert [type(event) for event in heard] == [StepStarted, StepEnded] * 4 + [
        StepStarted,
        StepFailed,
    ]
    assert [event.skipped for event in heard[1:8:2]] == [False, False, True, False]
    assert heard[-1] == StepFailed("rewrite", caught.value)


async def test_a_check_is_not_made_twice():
    session = await checked()
    session.context = replace(session.context, load_sample=None)

    assert await session.check() is None


def test_drafts_have_one_order():
    def draft(number, verdict, candidate=1, incomplete="", **check):
        made = Check(key="", verdict=verdict, proof="", **check) if verdict else None
        return Draft(
            code="",
            origin="model",
            number=number,
            candidate=candidate,
            incomplete=incomplete,
            check=made,
        )

    worst_first = [
        draft(9, "failed", incomplete="cut off"),
        draft(8, "failed"),
        draft(7, "failed", examples_met=1),
        draft(6, None),
        draft(5, "failed", sent_back=True),
        draft(4, "verified", candidate=2),
        draft(1, "verified"),
        draft(2, "verified"),
        draft(3, "verified", candidate=3, agreement=1),
    ]
    for one, other in permutations(worst_first, 2):
        assert (one < other) == (worst_first.index(one) < worst_first.index(other))
