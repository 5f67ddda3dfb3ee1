"""Whole jobs, in Chromium, through the real server and the real sandbox."""

import csv
import json
import re
import shlex
import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.helpers import command, jsonl, operator, read_jsonl
from tests.scripted import failure, fenced

pytestmark = pytest.mark.slow

AMOUNT = '''# name: AddAmount
# assumes: a price that holds no digits gives null
def map(self, row):
    """Add amount: the price as a number."""
    digits = re.sub(r"[^0-9.]", "", row["price"] or "")
    if not digits:
        return {"amount": None}
    return {"amount": float(digits)}'''
WITH_COMMAS = AMOUNT.replace(
    '    digits = re.sub(r"[^0-9.]", "", row["price"] or "")',
    '    price = row["price"] or ""\n'
    '    if re.search(r",\\d\\d\\b", price):\n'
    '        price = price.replace(".", "").replace(",", ".")\n'
    '    digits = re.sub(r"[^0-9.]", "", price)',
)


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def follow(scope, name):
    scope.get_by_role("link", name=name).click()


def tab(page, name):
    follow(page.locator("#tabs"), name)
    expect(page.locator("#tabs [aria-current]")).to_contain_text(name)


def settled(page):
    expect(page.locator("#verdict")).to_be_visible()
    expect(page.locator(".spinner")).to_have_count(0)


def downloaded(page, name):
    with page.expect_download() as download:
        follow(page, name)
    return Path(download.value.path()).read_bytes()


def opened(browser, server, file):
    page = browser.new_page()
    page.goto(server.address)
    follow(page, file)
    return page


def drop(page, path):
    script = """([name, text]) => {
        const dragged = new DataTransfer();
        dragged.items.add(new File([text], name));
        return dragged;
    }"""
    dragged = page.evaluate_handle(script, [path.name, path.read_text()])
    page.dispatch_event(".drop", "drop", {"dataTransfer": dragged})


def wider_than_the_window(page):
    """What sticks out, other than inside a table that scrolls."""
    return page.evaluate("""() => document.documentElement.scrollWidth <= innerWidth ? [] :
        [...document.querySelectorAll("body :not(.rows *)")]
        .filter((each) => each.getBoundingClientRect().right > innerWidth)
        .map((each) => each.outerHTML.slice(0, 80)).concat("the page")""")


def test_from_the_example_to_the_output_and_back_the_next_day(browser, serve, folder, model, shot):
    model.replies = [fenced(AMOUNT), fenced(WITH_COMMAS, "A comma can be the decimal mark.")]
    server, page = serve(), browser.new_page()
    page.goto(server.address)
    expect(page).to_have_url(f"{server.origin}/")
    shot(page, "home")
    press(page, "Try the example")
    expect(page.get_by_role("heading", name="60 rows, 5 fields")).to_be_visible()
    expect(page.locator(".profile").nth(3)).to_contain_text(re.compile(r"1\.299,00 €\s*2"))
    invoices = (folder / "example_invoices.csv").read_text(encoding="utf-8").splitlines()
    page.get_by_label("Field name of wanted column 1").fill("amount")
    price = next(csv.DictReader(invoices))["price"]
    page.get_by_label("Wanted value 1 for line 2", exact=True).fill(price.removeprefix("$"))
    shot(page, "data")
    # an example on another page of rows still counts
    follow(page, "Next")
    expect(page.get_by_label("Wanted value 1 for line 52")).to_be_visible()
    page.get_by_label("Save as").fill("amount.py")
    press(page, "Write it")

    verdict, question = page.locator("#verdict"), page.locator("#question")
    expect(verdict).to_contain_text("verified")
    expect(verdict).to_contain_text("a price that holds no digits gives null")
    settled(page)
    expect(verdict).to_contain_text(re.compile(r"Reach: 1 of \d+ kinds confirmed"))
    while "1.299,00" not in question.inner_text():
        asked = question.locator("header").inner_text()
        page.keyboard.press("s")
        expect(question.locator("header")).not_to_have_text(asked, use_inner_text=True)
    shot(page, "question")
    page.keyboard.press("n")
    expect(page.get_by_label("amount")).to_be_focused()
    page.keyboard.type("1299")
    shot(page, "correction")
    page.keyboard.press("Enter")

    expect(page.locator(".diff")).to_contain_text("4 of 60 rows changed since draft 1")
    settled(page)
    shot(page, "repaired")
    page.keyboard.press("y")
    expect(page.locator("#tabs")).to_contain_text("Answers 3")
    settled(page)
    page.locator(".kinds a").last.click()
    expect(page.locator(".changes tbody")).to_have_count(1)
    tab(page, "Drafts")
    expect(page.locator("#draft-2")).to_contain_text("A comma can be the decimal mark.")
    expect(page.locator("#draft-2 .removed")).to_contain_text("digits =")
    shot(page, "drafts")
    tab(page, "Steps and log")
    expect(page.locator(".matched")).to_contain_text("parse_number")
    expect(page.locator(".exchange")).to_have_count(2)
    shot(page, "steps")

    tab(page, "Apply")
    press(page, "Apply")
    expect(page.locator("#summary")).to_contain_text("60 rows out")
    shot(page, "applied")
    output = downloaded(page, "Download the output")
    amounts = {row["price"]: row["amount"] for row in csv.DictReader(output.decode().splitlines())}
    assert (amounts["84,50 €"], amounts["$1,020.00"]) == ("84.5", "1020.0")
    assert downloaded(page, "Download the operator") == (folder / "amount.py").read_bytes()
    assert b"class ExportedAddAmount" in downloaded(page, "DataFlow")
    press(page, "Copy")
    _, *arguments = shlex.split(page.evaluate("() => navigator.clipboard.readText()"))
    (folder / arguments[-1]).unlink()
    assert command(*arguments, cwd=folder).returncode == 0
    assert (folder / arguments[-1]).read_bytes() == output

    server.stop()
    assert "matched 3 of 3 examples" in command("check", "amount.py", cwd=folder).stdout
    notes = folder / "amount.opwright.json"
    assert "customer" not in notes.read_text(encoding="utf-8")
    page.goto(serve().address)
    shot(page, "home-again")
    follow(page, "amount.py")
    press(page, "Open and check")
    expect(verdict).to_contain_text("matched 3 of 3 examples")
    tab(page, "Answers")
    shot(page, "answers")
    page.get_by_role("row", name="1.299,00").get_by_role("button", name="Withdraw").click()
    expect(verdict).to_contain_text("matched 2 of 2 examples")
    assert "1.299,00" not in notes.read_text(encoding="utf-8")
    assert len(model.requests) == 2


def test_a_run_outlives_its_tab_and_its_model(browser, serve, folder, model, shot, monkeypatch):
    monkeypatch.delenv("OPWRIGHT_MODEL")
    jsonl(Path("words.jsonl"), [{"text": "a b"}, {"text": "c"}, {"text": "d e f"}, {"text": ""}])
    page = browser.new_page()
    page.goto(serve().address)
    expect(page.locator("#model-problem")).to_contain_text("no model is named")
    follow(page, "Choose a model")
    page.get_by_label("Name").fill("scripted-7b")
    page.get_by_label("Address").fill("no address")
    press(page, "Use this model")
    expect(page.locator("dialog")).to_contain_text("must start with http://")
    shot(page, "model")
    page.get_by_label("Address").fill(model.url)
    press(page, "Use this model")
    expect(page.locator("#model-problem")).to_have_count(0)

    page.get_by_label("Choose a file").set_input_files("words.jsonl")
    follow(page, "Keep or drop")
    page.get_by_label("Keep or drop line 2").select_option("drop")
    page.get_by_label("What should happen").fill("Keep rows whose text has several words")
    model.replies = [failure(401, "no such key")]
    page.keyboard.press("Enter")
    expect(page.locator("#ending")).to_contain_text("refused the key")
    shot(page, "refused")
    follow(page, "Change the request")
    expect(page.get_by_label("Keep or drop line 2")).to_have_value("drop")
    expect(page.get_by_label("What should happen")).to_have_value(re.compile("several words"))
    model.replies = [failure(401, "no such key")]
    press(page, "Write it")
    expect(page.locator("#ending")).to_contain_text("refused the key")

    may_answer = threading.Event()
    code = 'def keep(self, row):\n    return len(row["text"].split()) > 1'
    model.fallback = lambda _: may_answer.wait(60) and fenced(code)
    press(page, "Try again")
    expect(page.locator("#activity")).to_contain_text("The model is writing")
    shot(page, "writing")
    other = browser.new_page()
    other.goto(page.url)
    press(other, "Stop")
    page.bring_to_front()
    expect(page.locator("#ending")).to_contain_text("It was stopped.")
    press(page, "Go on")
    expect(page.locator("#activity")).to_be_visible()
    page.reload()
    expect(page.locator("#activity")).to_contain_text("The model is writing")
    may_answer.set()
    expect(other.locator("#verdict")).to_contain_text("verified")
    settled(page)
    page.get_by_role("link", name="dropped 2").click()
    expect(page.locator(".changes tbody .line")).to_have_text(["2", "4"])
    shot(page, "filter")

    model.replies = [fenced(code.replace("split()", 'replace("-", " ").split()'))]
    page.locator("#question").scroll_into_view_if_needed()
    page.keyboard.press("w")
    page.get_by_label("What should happen to such a row?").fill("A hyphen parts two words")
    page.keyboard.press("Enter")
    expect(page.locator(".diff")).to_contain_text("0 of 4 rows changed")
    expect(page.locator("#heading")).to_contain_text("Also: A hyphen parts two words")

    saved = folder / "keep_rows_whose.py"
    tab(page, "Code")
    follow(page, "Edit by hand")
    page.get_by_label("The operator's code").fill(saved.read_text().replace("> 1", "> 0"))
    shot(page, "editing")
    press(page, "Check it")
    expect(page.locator("#failure")).to_contain_text("expected the row to be dropped")
    shot(page, "failed")
    assert "> 1" in saved.read_text() and "> 0" in saved.with_suffix(".draft.py").read_text()
    tab(page, "Drafts")
    press(page, "Go back to draft 2")
    expect(page.locator("#verdict")).to_contain_text("saved as keep_rows_whose.py")
    assert not saved.with_suffix(".draft.py").exists()

    settled(page)
    saved.write_text(saved.read_text().replace("> 1", ">= 2"))
    page.locator("#changed-file").scroll_into_view_if_needed()
    page.keyboard.press("y")
    expect(page.locator("#toast")).to_contain_text("has changed on disk")
    assert ">= 2" in saved.read_text()


def test_apply_is_cancelled_resumed_and_repaired_on_its_rejects(
    browser, serve, folder, model, shot
):
    jsonl(folder / "numbers.jsonl", [{"n": n} for n in range(1, 121)])
    asks = "parts = int(self.llm_serving.generate(f\"Parts of {row['n']}\"))\n"
    (folder / "share.py").write_text(operator("map", asks + 'return {"share": 1 / parts}'))
    (folder / "share.opwright.json").write_text(json.dumps({"target": "Add share, by a model"}))
    cured = operator("map", asks + 'return {"share": 1 / parts if parts else None}')
    may_go_on = threading.Event()

    # the check's sample has neither 77 nor 101
    def reply(prompt):
        if not (asked := re.fullmatch(r"Parts of (\w+)", prompt)):
            return fenced(cured, "It divides by zero.")
        if asked[1] == "101":
            may_go_on.wait(300)
        return {"77": "0", "None": "1"}.get(asked[1], asked[1])

    model.fallback = reply
    page = opened(browser, serve(), "share.py")
    page.on("dialog", lambda question: question.accept())
    press(page, "Open and check")
    tab(page, "Apply")
    page.get_by_label("Write to").fill("shares.jsonl")
    press(page, "Apply")
    expect(page.locator("#applying")).to_contain_text(re.compile(r"[1-9]\d* of 120 rows"))
    shot(page, "applying")
    press(page, "Cancel")
    expect(page.get_by_role("button", name="Resume")).to_be_visible()
    assert not (folder / "shares.jsonl").exists()
    may_go_on.set()
    # once it is opened again, the page no longer knows the output's name
    follow(page, "Use another file")
    press(page, "Open and check")
    tab(page, "Apply")
    settled(page)
    calls = len(model.requests)
    page.get_by_label("Write to").fill("shares.jsonl")
    press(page, "Apply")
    expect(page.locator("#stopped")).to_contain_text("shares.jsonl stopped before its end")
    press(page, "Resume")
    expect(page.locator("#summary")).to_contain_text("119 rows out")
    assert len(model.requests) - calls < 120
    expect(page.locator("#rejects")).to_contain_text("ZeroDivisionError")
    page.locator("#rejects").scroll_into_view_if_needed()
    shot(page, "rejects")
    assert json.loads(downloaded(page, "Download the rejects"))["line"] == 77

    press(page, "Repair it on the rows that failed")
    expect(page.locator("#summary")).to_contain_text("from an earlier draft")
    press(page, "Apply")
    expect(page.locator("#summary")).to_contain_text("120 rows out")
    assert [row["n"] for row in read_jsonl(folder / "shares.jsonl")] == [*range(1, 121)]


def test_wide_hostile_rows_stay_text_in_a_dark_narrow_window(browser, serve, folder, model, shot):
    markup = '</textarea><img src=x onerror="document.title=1"><script>document.title=1</script>'
    texts = [markup, "مرحبا بالعالم،  كيف حالك؟ ", "long  " * 3000, " שלום  עולם", "plain"]
    rows = [{markup: 1, **{f"f{n}": n for n in range(198)}, "text": text} for text in texts]
    tidy = f'# assumes: {markup}\ndef map(self, row):\n    return {{"text": TIDIED}}'
    tidied = '" ".join(row["text"].split())'
    model.replies = [
        fenced(tidy.replace("TIDIED", tidied)),
        fenced(tidy.replace("TIDIED", f"{tidied}.capitalize()"), markup),
    ]
    page = browser.new_page()
    page.emulate_media(color_scheme="dark")
    page.goto(serve().address)
    drop(page, jsonl(Path("wide.jsonl"), rows))
    expect(page.get_by_role("heading", name="5 rows, 200 fields")).to_be_visible()
    expect(page.locator("#line-1 td").last).to_have_text(markup)
    page.get_by_label("Find a field").fill("text")
    expect(page.locator("#line-1 td").last).to_be_in_viewport()
    page.get_by_label("What should happen").fill(f"Tidy the spaces in text {markup}")
    shot(page, "wide-data")
    press(page, "Write it")
    settled(page)
    expect(page.locator("#assumptions li")).to_have_text(markup)
    shot(page, "wide-operator")

    page.set_viewport_size({"width": 380, "height": 800})
    shot(page, "narrow")
    page.locator('td[data-line="5"][data-field="text"][data-side="before"]').click()
    expect(page.locator("dialog textarea:focus")).to_have_value("plain")
    page.keyboard.type("Plain")
    shot(page, "narrow-correction")
    page.keyboard.press("Enter")
    expect(page.locator("#verdict")).to_contain_text("verified")
    settled(page)
    for name in ("Answers", "Code", "Drafts", "Steps and log", "Apply", "Rows"):
        tab(page, name)
        assert wider_than_the_window(page) == [], name
        expect(page.locator("main :is(img, script)")).to_have_count(0)
    page.locator(".changes").scroll_into_view_if_needed()
    shot(page, "narrow-rows")
    notes = json.loads((folder / "tidy_spaces_text.opwright.json").read_text())
    assert notes["examples"][0]["output"] == {"text": "Plain"}


def test_no_button_can_be_pressed_before_the_script_has_come(browser, serve, folder):
    jsonl(folder / "numbers.jsonl", [{"n": 1}])
    (folder / "same.py").write_text(operator("map", 'return {"m": row["n"]}'))
    (folder / "same.opwright.json").write_text(json.dumps({"target": "Copy n"}))
    page = browser.new_page()
    page.goto(serve().address)

    def late(route):
        page.wait_for_timeout(2000)
        route.continue_()

    page.route("**/forms.js", late)
    follow(page, "same.py")
    press(page, "Open and check")

    expect(page.locator("#verdict")).to_be_visible()
