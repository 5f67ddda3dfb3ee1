"""A job on the page, in Chromium, through the real server and the real sandbox."""

import csv
import io
import threading
import zipfile

import pytest
from playwright.sync_api import expect

from opwright.pipelines.job_file import read_job
from tests.jobs.shop import CUSTOMERS, ORDERS, QUERY, method, outline
from tests.scripted import failure
from tests.web.test_browser import downloaded, follow, opened, press, settled

pytestmark = pytest.mark.slow


def names(page):
    return page.locator("#steps bdi")


def select(page, name):
    page.locator(f"#step-{name} a").click()
    expect(page.locator(f"#about-{name}")).to_be_visible()


def test_the_example_is_mended_edited_traced_and_applied_with_no_model(
    browser, serve, folder, shot
):
    page = browser.new_page()
    page.goto(serve().address)
    shot(page, "job-home")
    press(page, "Open a job that needs no model")
    expect(page.locator("#verdict .badge")).to_have_text("ran")
    expect(page.locator("#step-keep_unpaid")).to_contain_text("60 in, 24 out")
    page.keyboard.press("y")
    expect(page.locator("#answers")).to_contain_text("1 answer")
    expect(page.locator("#question")).to_contain_text("2026-07-03")
    shot(page, "job")

    page.keyboard.press("n")
    page.locator("dialog textarea").fill("2026-03-07")
    press(page, "Save the answer")
    expect(page.locator("#verdict .badge")).to_have_text("failed")
    shot(page, "job-failed")
    page.get_by_label("day_first").fill("true")
    press(page, "Save the options")
    expect(page.locator("#step-standardise_dates .badge")).to_have_text("verified")
    settled(page)

    select(page, "keep_unpaid")
    follow(page.locator("#step-rows"), "Dropped")
    expect(page.locator("#step-rows tbody").first).to_contain_text("INV-1004")
    press(page, "Trace line 5")
    expect(page.locator("#traced-keep_unpaid")).to_contain_text('status is "paid"')
    shot(page, "job-trace")

    follow(page, "Add a step")
    page.get_by_label("Search the library").fill("keep only some fields")
    press(page, "Search")
    expect(page.locator("#library-title")).to_contain_text("Closest")
    shot(page, "job-add")
    follow(page, "pick_fields")
    page.get_by_label("keys").fill('["invoice", "date", "amount"]')
    press(page, "Add the step")
    expect(page.locator("#question")).to_contain_text("It removes customer")
    press(page.locator("#about-pick_fields"), "Move up")
    expect(names(page).nth(4)).to_have_text("pick_fields")
    press(page, "Remove")
    expect(names(page)).to_have_count(5)
    press(page, "Undo the last edit")
    expect(names(page)).to_have_count(6)

    select(page, "sort_rows")
    expect(page.locator("#step-rows tbody").first).to_contain_text("INV-1060")
    page.set_viewport_size({"width": 390, "height": 1700})
    page.emulate_media(color_scheme="dark")
    shot(page, "job-narrow")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390

    follow(page, "Apply")
    press(page, "Apply")
    rows = list(csv.DictReader(downloaded(page, "Download the output").decode().splitlines()))
    settled(page)
    shot(page, "job-apply")
    assert len(rows) == 24
    assert rows[-5] == {"invoice": "INV-1007", "date": "2026-03-07", "amount": "1299.0"}
    assert (folder / "example_job.yaml").read_text().startswith("# Every step is from the library")
    archive = zipfile.ZipFile(io.BytesIO(downloaded(page, "Download the job")))
    assert "steps/standardise_dates.opwright.json" in archive.namelist()


def test_a_job_is_planned_grown_by_a_sentence_cancelled_and_found_again(
    browser, serve, folder, model, shot
):
    (folder / "orders.csv").write_text(ORDERS)
    (folder / "customers.csv").write_text(CUSTOMERS)
    model.replies = [
        outline(
            {"name": "amount", "does": "Add amount: price as a number, or 0", "method": "map"},
            {"name": "total", "does": "name and total", "method": "query", "tables": ["customers"]},
        ),
        method("map(self, row)", 'return {"amount": int(re.sub(r"\\D", "", row["price"]) or 0)}'),
        failure(401),
        method("query(self)", f'return "{QUERY}"'),
        method("keep(self, row)", 'return row["status"] == "paid"'),
    ]
    server = serve()
    page = opened(browser, server, "orders.csv")
    page.get_by_label("What should happen").fill("Total the orders by customer")
    page.get_by_text("For a job").click()
    page.get_by_label("Side tables").fill("customers.csv")
    shot(page, "job-request")
    press(page, "Plan a job")
    expect(page.locator("#ending")).to_contain_text("The model did not answer")
    expect(page.locator("#step-amount")).to_contain_text("6 in, 6 out")
    shot(page, "job-draft")
    press(page, "Go on with the plan")
    expect(page.locator("#step-total")).to_contain_text("6 in, 2 out")

    follow(page, "Add a step")
    page.get_by_label("What should the new step do?").fill("Keep the rows whose status is paid")
    page.get_by_label("Put it").select_option("amount")
    press(page, "Write it")
    expect(page.locator("#step-total")).to_contain_text("5 in, 2 out")
    assert '"amount": 10' in model.prompt(4) and len(model.requests) == 5
    job = folder / "total_orders_customer.yaml"
    assert [step.name for step in read_job(job).steps][::2] == ["amount", "total"]

    go_on = threading.Event()
    model.fallback = lambda _: "short"
    (folder / "texts.csv").write_text("text\n" + "".join(f"text {n}\n" for n in range(60)))
    (folder / "asks.yaml").write_text("version: 1\ndata: texts.csv\nsteps:\n- use: llm_summarise\n")
    follow(page, "Opwright")
    expect(page.locator("#lists")).to_contain_text("3 steps")
    expect(page.locator("#lists")).not_to_contain_text("amount.py")
    follow(page, "asks.yaml")
    press(page, "Open and check")
    expect(page.locator("#steps")).to_contain_text("20 in, 20 out, of a few rows")
    settled(page)
    model.fallback = lambda _: go_on.wait(60) and "short"
    page.on("dialog", lambda question: question.accept())
    follow(page, "Apply")
    press(page, "Apply")
    expect(page.locator("#applying")).to_contain_text("Step 1 of 1")
    shot(page, "job-applying")
    press(page, "Cancel")
    expect(page.locator("#stopped")).to_be_visible()
    assert not (folder / "texts.asks.csv").exists()
    go_on.set()
    press(page, "Go on")
    assert downloaded(page, "Download the output").count(b"short") == 60
