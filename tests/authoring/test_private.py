"""Marked values are planted in private data, and every request is searched for them."""

import json
import re
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import opwright
from opwright.authoring.private.screens import WITHHELD, PrivateScreen
from opwright.data import shapes
from opwright.data.readers import read_rows
from opwright.data.sampling import choose_sample
from opwright.models.chat import messages_of
from opwright.store.saved import open_operator
from tests.helpers import ASKS, RIGHT, jsonl, operator
from tests.scripted import ScriptedModel, fenced

# no stand-in has these letters, and the digits would be drawn once in a million times
MARK = re.compile("qx|xq|wyn|wyc|734519|915437|私密", re.I)
SECRETS = [
    {"text": "Qxalice Wyndham", "card": 4734519001, "to": {"qxbob@wy.org": 734519.25}},
    {"text": "私密 note 734519", "card": "qx-734519", "to": {"wycarol": None}},
    {"text": "qx " * 90, "card": None, "to": {}},
]
APPROVED = '{"reason": "Fine.", "approved": true}'

words = st.text("qxwy", min_size=1, max_size=4).map(lambda end: "qx" + end)
leaves = st.one_of(
    words,
    words.map(str.upper),
    st.integers(0, 999).map(lambda n: int(f"734519{n}")),
    st.integers(0, 999).map(lambda n: float(f"{n}.734519")),
    st.tuples(words, st.sampled_from(["@", " ", "-", "\n", '"', "私密"]), words).map("".join),
    st.none(),
)
values = st.recursive(leaves, lambda inner: st.lists(inner, max_size=2), max_leaves=3)
# each key of `to` is in one row alone, as ids and names are
tables = st.lists(st.tuples(leaves, values, words), min_size=1, max_size=4).map(
    lambda rows: [
        {"text": text, "card": card, "to": {key + "w" * (5 * n): card}}
        for n, (text, card, key) in enumerate(rows)
    ]
)
LEAKS = [
    "return {'n': int(str(row['text']) + 'a')}",
    "raise ValueError(str(row)[::-1].upper())",
    "print(row)\nlocal = repr(row['card']).swapcase()\nreturn {'n': {}[local]}",
    "raise type('E' + str(row['text']).replace(chr(0), ''), (Exception,), {})()",
    "raise RejectRow(f'no good: {row}')",
    "return str(row)",
    "return {'n': None, str(row['text']): None}",
    # only real rows fail, so no run on made-up ones can stand in
    "assert 'q' + 'x' not in str(row).lower(), row\nreturn {'n': 1}",
]


def sent(server):
    return json.dumps(server.requests, ensure_ascii=False)


def draft(body):
    return fenced(operator("map", body))


# each example takes seconds, so shrinking one would take minutes
@settings(max_examples=5, phases=[Phase.generate])
@given(rows=tables, drafts=st.permutations(LEAKS), side=tables)
def test_no_planted_value_is_in_any_request(model, tmp_path, rows, drafts, side):
    model.requests, model.replies = [], [*map(draft, drafts[:2]), draft("return {'n': 1}")]
    model.fallback = lambda _: APPROVED
    opwright.write("count", rows, private=True, cache=False, max_debug_rounds=2, workflow="editor")
    model.replies = ["no code"]
    Path("words.txt").write_text(json.dumps(side, ensure_ascii=False))
    files = {"side": jsonl(tmp_path / "side.jsonl", side), "words": "words.txt"}
    opwright.write("join", rows, files=files, private=True, need_debug=False)

    assert len(model.requests) >= 3 and "card" in sent(model)
    assert not MARK.search(sent(model))


@pytest.mark.parametrize("body", LEAKS)
def test_no_way_of_failing_carries_a_value_to_the_repair(model, body):
    model.fallback = lambda _: draft(body)
    opwright.write("count", SECRETS, private=True, max_debug_rounds=1)

    assert not MARK.search(sent(model))


def test_without_it_the_same_search_finds_them(model):
    model.fallback = lambda _: draft(LEAKS[1])
    opwright.write("count", SECRETS, max_debug_rounds=1)

    assert MARK.search(model.prompt(0)) and "915437" in model.prompt(1)


def test_the_check_is_on_real_rows_and_the_repair_gets_a_whole_message(model, capsys):
    model.replies = [draft("return {'n': int(row['text'])}"), fenced(RIGHT)]
    typed = [{"input": {"text": "typed by me"}, "output": {"n": 3}}]
    result = opwright.write("count", SECRETS, examples=typed, private=True)

    assert (result.verdict, "Qxalice" in str(result.preview)) == ("verified", True)
    assert "typed by me" in model.prompt(0) and "invalid literal for int()" in model.prompt(1)
    assert "the examples that you typed" in capsys.readouterr().err


def test_a_fault_of_real_rows_alone_is_told_by_its_type_and_place(model):
    model.replies = [draft(LEAKS[-1]), fenced(RIGHT)]
    opwright.write("count", SECRETS, private=True)

    assert "raised AssertionError at `assert" in model.prompt(1)


def test_a_query_fails_on_made_up_side_tables_with_its_own_message(model, tmp_path):
    query = "def query(self):\n    return 'select text::int as n from rows join side using (text)'"
    model.fallback = lambda _: fenced(query)
    files = {"side": jsonl(tmp_path / "side.jsonl", [{"text": r["text"]} for r in SECRETS])}
    opwright.write("join with side", SECRETS, files=files, private=True, max_debug_rounds=1)

    assert "Could not convert" in model.prompt(1) and not MARK.search(sent(model))


def test_answers_saved_examples_and_failing_rows_stay_private_in_a_fix(model, tmp_path):
    data, model.replies = jsonl(tmp_path / "d.jsonl", SECRETS), [fenced(RIGHT)]
    saved = [{"input": SECRETS[0], "output": {"n": 2}}]
    opwright.write("count the words in text", data, examples=saved, out="op.py")
    jsonl(data, [*SECRETS, {"text": 734519}])
    answers = [{"input": {"text": SECRETS[1]["text"]}, "output": {"n": "qx"}}]
    answers.append({"input": {"text": "typed by me"}, "output": {"n": 3}})
    safe = "return {'n': len(str(row['text']).split())}"
    model.requests, model.fallback = [], lambda _: draft(safe)
    opwright.fix("op.py", data, examples=answers, set_aside=SECRETS[2:], private=True)

    assert "typed by me" in sent(model) and "it gave something like" in sent(model)
    assert not MARK.search(sent(model))


def test_an_operator_that_asks_needs_a_local_row_model_or_a_yes(model):
    local, model.fallback = ScriptedModel(), lambda _: fenced(ASKS)
    local.fallback = str.upper
    with pytest.raises(opwright.InputError, match="--row-model.*--send-rows"):
        opwright.write("mood", SECRETS, private=True)
    near = {"private": True, "row_model": "small", "row_api_base": local.url}
    assert opwright.write("mood", SECRETS, out="op.py", **near).success
    assert len(opwright.apply("op.py", SECRETS, **near)) == 3
    for far in ({}, {"row_model": "ollama/large-cloud", "row_api_base": local.url}):
        with pytest.raises(opwright.InputError, match="--send-rows"):
            opwright.apply("op.py", SECRETS, private=True, **far)
    local.close()
    assert MARK.search(sent(local)) and not MARK.search(sent(model))

    model.fallback = str.upper
    assert opwright.check("op.py", SECRETS, private=True, send_rows=True).success


def test_a_prompt_that_passed_no_screen_is_not_sent(model, monkeypatch):
    class Asks(opwright.BaseNode):
        async def execute(self, run):
            await run.ask(str(await run.rows()))

    class Own(opwright.BaseWorkflow):
        def define_graph(self):
            self.start_node = Asks()

    monkeypatch.setenv("OPWRIGHT_PRIVATE", "1")
    with pytest.raises(opwright.InputError, match="was not sent"):
        opwright.write("count", SECRETS, workflow=Own())
    assert not model.requests


@pytest.mark.parametrize("where", ["the writer", "the seed", "a flag"])
def test_once_a_pipeline_is_private_its_later_blocks_are(model, cli, where):
    names = ["OperatorMatcher", "OperatorWriter", *["OperatorExecutor", "DebugRewriter"]]
    blocks = [{"type": name} for name in (*names, "OperatorExecutor", "OperatorReviewer")]
    blocks[1]["config"] = {"private": where == "the writer"}
    seed = {"target": "count", "samples": SECRETS, "private": where == "the seed"}
    Path("t.yaml").write_text(json.dumps({"name": "t", "description": "t", "blocks": blocks}))
    Path("s.json").write_text(json.dumps([{"repetitions": 1, "metadata": seed}]))
    model.replies = [draft(LEAKS[1]), fenced(RIGHT), APPROVED]
    done = cli("run", "t.yaml", "--seeds", "s.json", *(["--private"] if where == "a flag" else []))

    assert (done.status, len(model.requests)) == (0, 3)
    assert "ValueError" in model.prompt(1) and not MARK.search(sent(model))


def test_eval_is_private_and_records_that(model, cli, tmp_path):
    hidden = [{"input": row, "output": {"n": len(row["text"].split())}} for row in SECRETS]
    examples = [{"input": {"text": "a"}, "output": {"n": 1}}]
    task = {"id": "t", "task": "count", "samples": SECRETS, "examples": examples}
    model.replies, model.fallback = (
        [draft("return {'n': len(row['text'])}")],
        lambda _: fenced(RIGHT),
    )
    tasks = jsonl(tmp_path / "tasks.jsonl", [task | {"hidden": hidden}])
    done = cli("eval", tasks, "--private", "--answers", 1, "--json").json

    assert (done["solved"], done["conditions"]["private"]) == (1, True)
    assert "Real cases" in sent(model) and not MARK.search(sent(model))


@given(st.text(max_size=30) | st.integers() | st.floats() | st.booleans())
def test_a_stand_in_is_of_the_same_type(value):
    assert type(PrivateScreen().value(value)) is type(value)


@pytest.mark.parametrize(
    "text, form",
    [
        ("2024-02-29T23:59:01Z", "%Y-%m-%dT%H:%M:%SZ"),
        ("31/01/1987", "%d/%m/%Y"),
        ("Mar 5, 2021 7:30 PM", "%b %d, %Y %I:%M %p"),
    ],
)
def test_a_date_stays_a_date_of_its_form(text, form):
    assert datetime.strptime(PrivateScreen().value(text), form) != datetime.strptime(text, form)


def test_shapes_and_equal_values_survive():
    real = ["$1,299.50", " Ada@Example.com", "007", "N/A", "https://a.org/x?id=12", "ada", "ADA"]
    made_up = PrivateScreen().value(real)

    assert list(map(shapes.layout_of, made_up)) == list(map(shapes.layout_of, real))
    assert (made_up[2][0], made_up[3], made_up[5].upper()) == ("0", "N/A", made_up[6])


def test_nested_names_are_kept_and_a_stray_value_is_caught_on_the_way_out():
    rows = [{"turns": [{"role": "a", "said": f"secret words {n}"}]} for n in range(3)]
    screen = PrivateScreen()
    made_up = screen.sample(choose_sample(read_rows(rows)))

    assert list(made_up.rows[0]["turns"][0]) == ["role", "said"]
    assert screen.clear(messages_of("See secret words 1."))[0]["content"] == f"See {WITHHELD}."


def test_a_saved_operator_stays_private(model):
    data = jsonl(Path("rows.jsonl"), SECRETS)
    model.replies = [draft("return {'n': len(row['text'])}"), draft("return {'n': len(row)}")]
    opwright.write("count", data, private=True, out="op.py")
    opwright.fix("op.py", data, feedback="count the fields")
    assert len(model.requests) >= 2 and not MARK.search(sent(model))

    notes = json.loads(Path("op.opwright.json").read_text())
    assert (notes["version"], notes.pop("private")) == (2, True)
    Path("op.opwright.json").write_text(json.dumps(notes))
    model.fallback = lambda _: draft("return {'n': len(str(row))}")
    opwright.fix("op.py", data, feedback="count the characters")
    assert MARK.search(sent(model))


def test_a_private_operator_sends_no_rows_however_it_is_run_later(model):
    model.replies, model.fallback = [fenced(ASKS)], lambda prompt: prompt[-9:]
    rows = [{"text": "one"}, {"text": "two"}]
    result = opwright.write("ask", rows, private=True, send_rows=True, out="op.py")
    Path("job.yaml").write_text("version: 1\nprivate: true\nsteps: [{use: llm_summarise}]")

    for steps in ("op.py", result, opwright.load("op.py"), "job.yaml", ["job.yaml", "lower_text"]):
        with pytest.raises(opwright.OpwrightError, match="the data is private"):
            opwright.apply(steps, SECRETS)
    for name in ("op.py", "job.yaml"):
        with pytest.raises(opwright.OpwrightError, match="the data is private"):
            list(opwright.load(name)(SECRETS))
    assert not MARK.search(sent(model))
    assert len(opwright.apply("op.py", rows, send_rows=True)) == 2


def test_a_planned_job_stays_private_though_it_has_only_library_steps(model, cli):
    data = jsonl(Path("rows.jsonl"), SECRETS)
    steps = [{"name": "lower", "does": "Lower the text", "use": "lower_text"}]
    model.replies = [json.dumps({"steps": steps})]
    model.fallback = lambda _: draft("return {'n': len(row['text'])}")
    assert opwright.plan("lower the text", data, out="job.yaml", private=True).success

    assert cli("write", "count", "--job", "job.yaml", "--data", data).status == 0
    assert len(model.requests) == 2 and not MARK.search(sent(model))


def test_a_field_whose_name_is_plainly_a_value_is_not_named(model):
    rows = [{"qxal@wy.org": 1, "4734519001": 2, "2024": 3}]
    model.replies = [draft("return {'n': len(row)}")]
    opwright.write("count", rows, private=True, need_debug=False)

    assert '"2024"' in model.prompt(0) and not MARK.search(sent(model))


# Qxbob is in no sample, and the rows are too many to be held whole
PEOPLE = [{"name": f"Qxann {n:05}", "about": "word " * 100, "plan_tier": n} for n in range(5000)]
PEOPLE[-2] = PEOPLE[-2] | {"name": "Qxbob 00000"}


@pytest.mark.parametrize("role", ["side table", "data"])
@pytest.mark.parametrize(
    "file, text",
    [
        ("t.json", '{"Qxann 00001": "sales", "Qxnobody": "legal"}'),
        ("t.json", '{"Qxnobody": {"age": 3}, "Wyndham": null}'),
        ("t.csv", " QXBOB 00000,Qxcancer\nQxcy,flu\nQxdi,flu\n"),
        ("t.csv", "Wyndham,Qxflu\nQxcy,Qxflu\nQxdi,cold\n"),
        ("t.csv", "Wyndham,Qxbob\nQxbob,Qxcy\nQxcy,Qxdi\n"),
        ("t.csv", "Wyndham Lee,Manager,Active\nQxcy,Manager,Active\nQxdi,Manager,Other\n"),
        ("t.csv", "Wyndham,Manager,Paid\nQxdi,Other,Error\nWyndham,Other,Error\n"),
        ("t.csv", "Qxcy Lee,Wyndham\nQxdi Ray,flu\n"),
        ("t.csv", "month,Qxann 00001,Wyndham\nMay,1,2\nJune,3,4\n"),
        ("t.json", '{"qxnobody": 52000, "wyndham": 48000}'),
        ("t.csv", "qx@wy.org,Wyndham\ncy@wy.org,Lee\ndi@wy.org,Ray\n"),
        ("t.jsonl", '{"by": {"Qxbob": 1, "Wyndham": 2}, "id": "Qxbob"}\n' * 2),
    ],
)
def test_field_names_that_are_data_are_not_sent(model, capsys, file, text, role):
    Path(file).write_text(text)
    people = jsonl(Path("people.jsonl"), PEOPLE if "00000" in text else PEOPLE[:3])
    data, side = (file, people) if role == "data" else (people, file)
    model.fallback = lambda _: draft("raise ValueError(row, self.tables['side'][0])")
    opwright.write("look up", data, files={"side": side}, private=True, max_debug_rounds=1)

    assert len(model.requests) == 2 and not MARK.search(sent(model))
    assert "plan_tier" in model.prompt(0)
    assert capsys.readouterr().err.count("look like values") == 1


def test_a_lookups_made_up_keys_still_match_the_made_up_rows(model):
    Path("t.json").write_text('{"Qxann Lee": "sales", "Qxbob Ray": "legal"}')
    body = "return {'in': self.tables['t'][0][row['name']]}"
    model.replies = [fenced("def map(self, row):\n    " + body)]
    result = opwright.write("look up", [{"name": "Qxann Lee"}], files={"t": "t.json"}, private=True)
    (name,) = re.findall(r'\{"name": "(\w{5} \w{3})"\}', model.prompt(0))

    assert f'such as {{"{name}": ' in model.prompt(0) and not MARK.search(sent(model))
    assert result.preview[0].after[0]["in"] == "sales"


TICKETS = """ticket,opened,closed,assignee,status
1,2024-01-03,2024-01-09,Ada,closed
2,2024-02-01,,Bo,open"""


@pytest.mark.parametrize(
    "text, side",
    [
        ("Name,email,nps,via,zone\nBob,b@c.org,1,email,x\nname,d@e.org,2,Name,y", ""),
        ("nps,Churn_Reason,via\n1,late,churn_reason\n2,dear,post", ""),
        ("stem,A,B,gold\nwhy,so,no,A\nhow,so,no,B", ""),
        ("cust_id,total,nps\nc1,2,9", ""),
        ("cust_id,total,signup_date,nps,sms\nc1,2,sms,9,y\nc2,3,x,8,n", ""),
        (TICKETS, "status,colour\nclosed,grey\nopen,red"),
        (TICKETS.title(), ""),
        ("tweet,positive,negative,sentiment\nyay,9,1,positive\nboo,2,8,negative", ""),
        ("White,Black,Winner\nAda,Bo,White\nCy,Di,Black", ""),
        ("Patient,Height,Smoker\nAda,180,no", ""),
        ("mpg,cyl,disp\n1,2,3\n2,3,4", "column,unit\nmpg,miles\ncyl,count"),
    ],
)
def test_an_ordinary_header_is_sent_though_a_cell_holds_one_of_its_names(model, text, side):
    Path("d.csv").write_text(text)
    Path("side.csv").write_text(side)
    model.replies = [draft("return {'n': len(row)}")]
    files = {"side": "side.csv"} if side else {}
    opwright.write("tidy the churn reason", "d.csv", files=files, private=True, need_debug=False)
    names = text.partition("\n")[0].split(",")

    assert [name for name in names if f'- "{name}"' not in model.prompt(0)] == []


@pytest.mark.parametrize("cell", ["2", "words"])
def test_a_header_that_a_row_repeats_is_sent(model, cell):
    names = ["Ticker", "High", "Low"]
    rows = [dict.fromkeys(names, cell), {name: name for name in names}, dict.fromkeys(names, cell)]
    model.replies = [draft("return {'n': len(row)}")]
    opwright.write("tidy up", rows, private=True, need_debug=False)

    assert all(f'- "{name}"' in model.prompt(0) for name in names)


def test_private_rows_are_not_sent_to_this_machine_by_way_of_a_proxy(model, monkeypatch):
    near = {"private": True, "row_model": "small", "row_api_base": model.url}
    model.fallback = str.upper
    with closing(ScriptedModel()) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "other.test")
        with pytest.raises(opwright.InputError, match="NO_PROXY"):
            opwright.apply("llm_summarise", SECRETS, **near)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        assert len(opwright.apply("llm_summarise", SECRETS, **near)) == 3
    assert not proxy.requests


def test_an_operator_that_the_library_has_already_becomes_private(model):
    model.fallback = lambda _: fenced(RIGHT)
    for private in (False, True):
        name = opwright.write("count", SECRETS, save="mine", private=private).library_name

    assert open_operator(name).is_private


def test_a_chat_keeps_its_roles_and_a_text_looks_the_same_each_time():
    said = "the qx parcel has still not come to my door"
    row = {
        "role": "user",
        "chat": [{"role": "user", "content": said}, {"role": "qx", "content": said}],
    }
    screen = PrivateScreen()
    (made_up,) = screen.sample(choose_sample(read_rows([row]))).rows
    first, second = made_up["chat"]

    assert first["role"] == "user" != made_up["role"] and not MARK.search(str(made_up))
    assert first["content"] == second["content"]
