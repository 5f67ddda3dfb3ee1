"""A new user's way through DataGenFlow's own pages, in headless Chromium."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

import opwright
from tests.helpers import ROOT
from tests.host.hosts import BLOCKS, until
from tests.scripted import fenced

# a model's name, such as local/HuggingFaceTB/SmolLM3-3B, in place of the scripted one
MODEL = os.environ.get("DATAGENFLOW_MODEL")
SHOTS = os.environ.get("DATAGENFLOW_SHOTS") and Path(os.environ["DATAGENFLOW_SHOTS"]).resolve()

GROUPS = {
    "Operator Matcher": "Seeders",
    "Operator Writer": "Generators",
    "Serving Injector": "Generators",
    "Operator Executor": "Validators",
    "Debug Rewriter": "Generators",
}
DOMAIN = '''def map(self, row):
    """Add the domain of the email address, in lower case."""
    email = row.get("email")
    return {"domain": email.rpartition("@")[2].lower() if email else None}
'''


@pytest.fixture
def page(real, request):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs chromium on PATH")
    if not (real.home / "frontend/build").is_dir():
        pytest.skip("needs DataGenFlow's pages: run `make build-ui` in DATAGENFLOW_DIR")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 1400, "height": 900})
        # the host would fetch its code editor from the internet
        page.route(lambda url: not url.startswith((real.url, "blob:")), lambda route: route.abort())
        for pipeline in real.api("GET", "/pipelines"):
            real.api("DELETE", f"/pipelines/{pipeline['id']}")
        page.set_default_timeout(20_000)
        page.goto(real.url)
        go(page, "Pipelines")
        yield page
        shot(page, f"end-of-{request.node.name}")
        browser.close()


def shot(page, name):
    if SHOTS:
        page.screenshot(path=SHOTS / f"{name}.png", style="[data-sonner-toaster] {display: none}")


def go(page, link):
    page.get_by_role("link", name=link).click()


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def node(page, name):
    return page.locator(".react-flow__node", has_text=name).first


def configure(page, name):
    button = node(page, name).get_by_role("button", name="Configure block")

    def hovered():
        # the button shows only under the pointer, and the canvas may still be moving
        page.mouse.move(0, 0)
        node(page, name).get_by_text(name).first.hover()
        page.wait_for_timeout(500)
        return button.is_visible()

    until(hovered, 30)
    button.click()


def option(page, name):
    """The box that holds an option's name, its help and its control."""
    label = page.get_by_text(re.compile(rf"^{name}(\(default: .*\))?$"))
    return label.locator("xpath=ancestor::div[3]")


def save(page, real):
    press(page, "Save Pipeline")
    page.get_by_text("My Pipelines").wait_for()
    [pipeline] = real.api("GET", "/pipelines")
    return pipeline["definition"]["blocks"]


def generate(page, seed):
    go(page, "Generator")
    page.get_by_label("Pipeline").select_option(index=1)
    page.locator("input[type=file]").set_input_files(seed)
    press(page, "Verify the seeds")
    page.get_by_text("All seeds validated successfully").wait_for()
    press(page, "Generate Records")
    page.get_by_text("completed", exact=True).wait_for(timeout=1_800_000 if MODEL else 60_000)


def build(page, names):
    """Drags blocks from the palette, and joins them from Start to End."""
    press(page, "New Pipeline")
    node(page, "End").wait_for()
    for _ in range(7):
        page.locator(".react-flow__controls-zoomout").click()
    canvas = page.locator(".react-flow__pane")
    for name in names:
        page.locator("[draggable]", has_text=name).drag_to(canvas)
    # the host drops a block where it would be at full zoom, so its own layout spreads them out
    press(page, "Auto-layout")
    page.wait_for_timeout(1000)
    added = [page.get_by_test_id(f"rf__node-{n + 3}") for n in range(len(names))]
    chain = [page.get_by_test_id("rf__node-start"), *added, page.get_by_test_id("rf__node-end")]
    for before, after in zip(chain, chain[1:], strict=False):
        before.locator(".source").drag_to(after.locator(".target"), force=True)


def test_from_the_template_to_an_operator_file(page, real, model, cli, tmp_path):
    model.replies = [fenced(DOMAIN)]
    if MODEL:
        real.use_model(MODEL, "", name="embedded")
    card = page.get_by_role("heading", name="Operator Write").locator("xpath=../..")
    with page.expect_download() as download:
        press(card, "Download Seed")
    download.value.save_as(seed := tmp_path / download.value.suggested_filename)
    press(card, "Use Template")

    press(page, "Edit")
    page.get_by_placeholder("Search blocks...").fill("operator")
    for name, group in GROUPS.items():
        assert group in page.locator("[draggable]", has_text=name).locator("../..").inner_text()
    for name, kind in (
        ("Operator Executor", "OperatorExecutor"),
        ("Debug Rewriter", "DebugRewriter"),
        ("Operator Writer", "OperatorWriter"),
    ):
        configure(page, name)
        page.get_by_role("heading", name=name).wait_for()
        option(page, "model").locator("option", has_text="scripted").wait_for(state="attached")
        for key, schema in real.schemas()[kind]["config_schema"]["properties"].items():
            assert schema["description"] in option(page, key).inner_text()
            numeric = key in ("temperature", "max_tokens", "timeout")
            assert option(page, key).locator("input[type=number]").count() == numeric
    option(page, "temperature").locator("input").fill("0.1")
    option(page, "max_tokens").locator("input").fill("1500")
    page.mouse.move(0, 0)
    shot(page, "editor")
    option(page, "max_tokens").locator("input").clear()
    press(page, "Apply Config")
    blocks = save(page, real)
    assert [block["type"] for block in blocks] == [block["type"] for block in BLOCKS]
    assert blocks[1]["config"] == {"temperature": 0.1, "max_tokens": None}

    generate(page, seed)
    tokens = page.get_by_text(re.compile(r"^[\d,]+ tk$")).inner_text()
    assert tokens != "0 tk" if MODEL else tokens == "15 tk"
    assert MODEL or (model.requests[0]["temperature"], len(model.requests)) == (0.1, 1)
    shot(page, "job")

    go(page, "Review")
    page.get_by_label("Filter by Pipeline").select_option(index=1)
    page.get_by_role("cell", name="VERIFIED").wait_for()
    press(page, "Single View")
    shown = page.get_by_text(re.compile("^VERIFIED")).inner_text()
    assert "(MapOperator):\n" in shown
    page.get_by_role("button", name="Show more").first.click()
    page.mouse.wheel(0, -1000)
    shot(page, "review")

    press(page, "More options")
    with page.expect_download() as download:
        page.get_by_text("Export All").click()
    download.value.save_as(export := tmp_path / download.value.suggested_filename)
    [step] = re.findall(r"^opwright (save .*)", (ROOT / "docs/datagenflow.md").read_text(), re.M)
    assert cli(*step.replace("qa_export.jsonl", export.name).split()).status == 0
    assert opwright.check("domain.py").verdict == "verified"
    assert next(opwright.load("domain.py")([{"email": "a@B.org"}]))["domain"] == "b.org"


def test_the_same_pipeline_by_hand(page, real, model):
    model.replies = [fenced(DOMAIN.replace(".lower()", "")), fenced(DOMAIN)]
    first = list(GROUPS)[:4]
    build(page, first + ["Debug Rewriter", "Operator Executor"] * 3)
    assert save(page, real) == BLOCKS
    generate(page, ROOT / "lib/templates/seeds/seed_operator_write.json")
    [record] = real.api("GET", "/records")

    assert json.loads(record["output"])["verdict"] == "verified"


def test_a_wrong_order_names_the_block_to_add(page, real):
    build(page, ["Operator Writer", "Operator Matcher"])
    save(page, real)
    generate(page, ROOT / "lib/templates/seeds/seed_operator_write.json")

    assert page.get_by_text("Add an OperatorMatcher block before this one").is_visible()
    shot(page, "wrong-order")
