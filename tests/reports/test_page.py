import shlex
import shutil
from html.parser import HTMLParser
from pathlib import Path

import pytest

import opwright
from opwright.checking import whole_data
from opwright.storage import home
from tests.helpers import CRASHES, EXAMPLES, RIGHT, ROWS, WRONG, jsonl, operator, read_jsonl
from tests.scripted import failure, fenced

PAGE = Path("run.html")
ASK = "count the words in text"
HOSTILE = '</style></title><script>document.title=1</script><img src="x.png">{{7*7}}\x1b[2J\u202e'
BROWSER_FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


class Page(HTMLParser):
    """The text under each section, tag and class."""

    def __init__(self):
        super().__init__()
        self.tags, self.texts, self._open = set(), [], []
        self.feed(PAGE.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        given = dict(attributes)
        if tag not in ("meta", "br"):
            self._open.append({tag, given.get("id"), *given.get("class", "").split()})

    def handle_endtag(self, tag):
        assert tag in self._open.pop()

    def handle_data(self, text):
        self.texts.append((set().union(*self._open), text))

    def text(self, *within):
        return "".join(text for around, text in self.texts if around >= set(within))


def test_it_shows_each_round_with_its_error_diagnosis_and_diff(model):
    model.replies = [fenced(CRASHES), fenced(RIGHT, "The field is called text.")]
    result = opwright.write(ASK, ROWS, examples=EXAMPLES, report=PAGE)
    page = Page()
    assert page.text("verdict", "b") == "verified" and result.proof in page.text("verdict")
    assert page.text("code", "listing").split() == result.operator_code.split()
    assert "return" in page.text("code", "keyword")
    assert page.text("rows", "now-added") == "214"
    assert "KeyError" in page.text("rounds") and "The field is called text." in page.text("rounds")
    assert 'row["txt"]' in page.text("rounds", "removed")
    assert '"text"' in page.text("rounds", "added")
    assert all(name in page.text("references") for name in result.matched_operators)
    assert page.text("tfoot", "figure").endswith(" s" + "2" + "20" + "10")


def test_a_failure_shows_the_last_rounds_fault_and_the_draft_that_was_kept(model, cli):
    model.replies = [fenced(RIGHT), fenced(CRASHES)]
    examples = jsonl(Path("e.jsonl"), [*EXAMPLES, {"input": {"text": "a"}, "output": {"n": 5}}])
    done = cli("write", ASK, "--examples", examples, "--max-debug-rounds", 1, "--report", PAGE)
    page = Page()
    assert done.status == 1 and page.text("verdict", "b") == "failed"
    assert page.text("code", "small") == "draft 1" and "KeyError" in page.text("rounds")
    assert "expected 5, got 1" in page.text("examples")


def test_a_run_that_the_model_ends_has_a_page_without_the_key(model, monkeypatch):
    key = "sk-" + "k" * 30
    monkeypatch.setenv("OPWRIGHT_API_KEY", key)
    model.replies = [fenced(WRONG), failure(401, f"{key} is revoked")]
    with pytest.raises(opwright.ModelError):
        opwright.write(ASK, ROWS, examples=EXAMPLES, report=PAGE)
    assert "It stopped in rewrite" in Page().text("warning") and "len(" in Page().text("code")
    assert key not in PAGE.read_text()


def test_it_shows_where_candidates_differ(model):
    model.replies = [fenced(RIGHT), fenced(RIGHT.replace("split()", 'split(" ")'))]
    opwright.write(ASK, [{"text": "a  b"}], examples=EXAMPLES, candidates=2, report=PAGE)
    assert "a  b" in Page().text("disagreement") and Page().text("disagreement", "mark") == "23"


def test_it_shows_an_editors_reasons_beside_the_draft_that_they_are_about(model):
    model.replies = [
        *(fenced(WRONG), '{"reason": "It counts <b>letters</b>.", "approved": false}'),
        *(fenced(RIGHT), '{"reason": "These are words.", "approved": true}'),
    ]
    opwright.write(ASK, ROWS, workflow="editor", report=PAGE)
    first, _, second = Page().text("rounds").partition("Draft 2")
    assert "Editor: sent back: It counts <b>letters</b>." in first
    assert "Editor: approved: These are words." in second


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("rows.html", "already used"),
        ("link.html", "already used"),
        ("log.html", "already used"),
        ("notes.txt", "must end in .html"),
        ("", "must end in .html"),
        ("folder.html", "is a folder"),
        ("rows.html/run.html", "not a writable folder"),
        ("x" * 300 + ".html", "too long"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_path_is_refused_before_any_call(model, cli, path, message):
    before = jsonl(Path("rows.html"), ROWS).read_text()
    Path("link.html").symlink_to("rows.html")
    Path("folder.html").mkdir()
    done = cli("write", ASK, "--file", "rows=rows.html", "--log", "log.html", "--report", path)
    assert done.status == 2 and message in done.err
    assert not model.requests and Path("rows.html").read_text() == before


def test_a_page_that_cannot_be_written_does_not_cost_the_operator(model):
    def reply(_):
        PAGE.mkdir()
        return fenced(RIGHT)

    model.fallback = reply
    result = opwright.write(ASK, ROWS, out="words.py", report=PAGE)
    assert Path("words.py").exists() and "There is no report" in result.warnings[-1]


@pytest.fixture
def hostile_page(check):
    body = f'print({HOSTILE!r})\nreturn {{"text": row["text"].upper()}}  # {HOSTILE}' + "x" * 5000
    rows = [{HOSTILE + "k" * 500: HOSTILE + "\ud800", "text": HOSTILE + "w" * 200_000}]
    result = check(operator("map", body), rows, report=PAGE)
    assert result.verdict == "ran"


def test_rows_and_code_stay_text(hostile_page):
    page, source = Page(), PAGE.read_text(encoding="utf-8")
    assert not page.tags & {"script", "img"} and len(source) < 100_000
    assert all("<script>document.title=1</script>" in page.text(part) for part in ("rows", "code"))
    assert "\x1b" not in source and "\u202e" not in source and "{{7*7}}" in source


def test_a_browser_loads_nothing_else_and_needs_no_sideways_scrolling(hostile_page):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs chromium on PATH")
    requests, complaints, address = [], [], PAGE.resolve().as_uri()
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=BROWSER_FLAGS)
        tab = browser.new_page(viewport={"width": 360, "height": 700}, offline=True)
        tab.on("request", lambda request: requests.append(request.url))
        # a style sheet that the policy does not allow is reported here
        tab.on("console", lambda message: complaints.append(message.text))
        tab.goto(address)
        assert tab.evaluate("document.documentElement.scrollWidth") == 360
        assert tab.title() == "Ran: Op" and not complaints and requests == [address]
        policy = tab.get_attribute("meta[http-equiv]", "content")
        assert policy.startswith("default-src 'none'") and "unsafe" not in policy


@pytest.mark.parametrize(
    ("source", "section", "text"),
    [
        ("", "verdict", "failed"),
        ("class Op(:\n\t'''never closed", "code", "never closed"),
        (operator("keep", 'return row["id"] > 1'), "rows", "2 kept, 1 dropped"),
        (operator("expand", 'yield from ({"w": w} for w in row["text"])'), "rows", "became 7 rows"),
        (operator("transform", "yield from list(rows)[::-1]"), "rows", "3 moved"),
    ],
    ids=["empty", "broken", "filter", "expand", "stream"],
)
def test_check_writes_a_page_for_any_file(check, source, section, text):
    check(source, report=PAGE)
    assert text in Page().text(section)


TOTALS = operator(
    "transform",
    "totals = {}\nfor row in rows:\n"
    '    totals[row["city"]] = totals.get(row["city"], 0) + row["sold"]\n'
    'yield from ({"city": city, "total": n} for city, n in sorted(totals.items()))',
)
SALES = [{"id": n, "city": ["Oslo", "Rome"][n % 2], "sold": n % 7 + 1} for n in range(600)]


def test_a_streams_rows_are_those_that_apply_gives(check, cli):
    data = jsonl(Path("sales.jsonl"), SALES)
    result = check(TOTALS, data, report=PAGE)
    opwright.apply("op.py", data, out="out.jsonl")
    totals = read_jsonl("out.jsonl")
    assert [change.after[0] for change in result.preview] == totals
    for shown in (Page().text("rows"), cli("check", "op.py", "--data", data).out):
        assert "From all the data: 600 rows in, 2 rows out." in shown
        assert all(str(row["total"]) in shown for row in totals)


@pytest.mark.parametrize("why", ["read once", "too many", "too slow"])
def test_a_stream_that_ran_on_the_sample_alone_says_so(check, monkeypatch, why):
    if why == "too many":
        monkeypatch.setattr(whole_data, "MOST_ROWS", 599)
    if why == "too slow":
        monkeypatch.setattr(whole_data, "MOST_SECONDS", 0)
    result = check(TOTALS, iter(SALES) if why == "read once" else SALES, report=PAGE)
    assert result.verdict == "ran" and "From a sample only: 20 of 600" in Page().text("rows")


def test_a_stream_that_raises_only_on_all_the_data_gets_a_warning(check):
    body = 'rows = list(rows)\nassert len(rows) < 100, "too many"\nyield from rows[1:]'
    result = check(operator("transform", body), SALES)
    assert any("fails on all 600 rows: AssertionError: too many" in w for w in result.warnings)


def test_a_sort_is_shown_as_moves_with_the_files_lines(check):
    Path("sales.csv").write_text("id,sold\n" + "".join(f"{n},{n}\n" for n in range(300)))
    body = 'yield from sorted(rows, key=lambda row: -int(row["sold"]))'
    result = check(operator("transform", body), "sales.csv", report=PAGE)
    assert [(c.line, c.outcome) for c in result.preview[:2]] == [(301, "moved"), (300, "moved")]
    assert "300 moved" in Page().text("rows") and not Page().text("rows", "del")


def test_it_names_what_the_run_was_given_and_what_is_still_open(model, cli):
    code = RIGHT.replace(
        "    def map", "    def __init__(self, least=0):\n        self.least = least\n\n    def map"
    )
    model.replies = [fenced(code)]
    data = jsonl(Path("rows.jsonl"), ROWS)
    result = cli("write", ASK, "--data", data, "--set", "least=2", "--report", PAGE, "--json").json
    page = Page()
    assert all(given in page.text("given") for given in ("rows.jsonl", "scripted-7b", "least=2"))
    assert f"0 of {result['coverage']['kinds']} kind" in page.text("reach")
    assert result["questions"][0]["why"] in page.text("questions")


def test_a_failed_run_names_its_draft_and_a_next_step_that_works(model, cli):
    model.replies = [fenced(WRONG), fenced(RIGHT)]
    data, examples = jsonl(Path("my rows.jsonl"), ROWS), jsonl(Path("e.jsonl"), EXAMPLES)
    given = ("--data", data, "--examples", examples, "--out", "words.py", "--report", PAGE)
    done = cli("write", ASK, *given, "--no-debug")
    command = "opwright fix words.draft.py --data 'my rows.jsonl'"
    assert command in done.out and command in Page().text("next")
    assert Page().text("next", "code") == "words.draft.py"
    assert cli(*shlex.split(command)[1:], "--json").json["verdict"] == "verified"


def test_a_repeat_from_the_cache_keeps_the_repair_history(model, cli):
    model.replies = [fenced(CRASHES), fenced(RIGHT, "The field is called text.")]
    data = jsonl(Path("rows.jsonl"), ROWS)
    for _ in range(3):
        done = cli("write", ASK, "--data", data, "--report", PAGE)
    page = Page()
    assert len(model.requests) == 2 and "with 1 repair: The field is called text." in done.out
    assert "KeyError" in page.text("rounds") and "The field is called text." in page.text("rounds")
    assert 'row["txt"]' in page.text("rounds", "removed")
    [entry] = home().glob("cache/write/*.json")
    assert not any(row["text"] in entry.read_text() for row in ROWS)


def test_it_lists_what_the_writer_assumed(check):
    check("# assumes: <b>words</b> end at spaces\n" + operator("map", "return {}"), report=PAGE)
    assert Page().text("assumptions", "li") == "<b>words</b> end at spaces"
