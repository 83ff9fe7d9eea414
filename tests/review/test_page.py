"""The page, in headless Chromium, against a real server."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from taxograft import Insertion

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
MARKUP = '<img src=x onerror="document.title=1"><b>Feta</b>'
PATIENCE = 60_000

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="the page's tests need Chromium on PATH")


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)


@pytest.fixture
def visit(browser):
    """Opens the page as a new curator. Fails the test on a script error, a policy breach or a foreign request."""
    faults, contexts = [], []

    def open_page(client, **options):
        contexts.append(context := browser.new_context(**options))
        context.set_default_timeout(PATIENCE)
        page, home = context.new_page(), str(client.base_url)
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: home in request.url or faults.append(request.url))
        page.goto(home)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


def press(page, *keys):
    for key in keys:
        settle(page)
        page.keyboard.press(key)
    settle(page)


def settle(page):
    expect(page.locator("[aria-busy=true], [inert]")).to_have_count(0)


def shows(page, name):
    expect(page.get_by_role("heading", level=2, name=name, exact=True)).to_be_focused()


def search_parent(page, query, key="Enter"):
    press(page, "/")
    page.keyboard.type(query)
    press(page, key)
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_pasted_and_dropped_candidates_are_sorted_with_reasons_and_can_be_rescued(server, visit):
    page = visit(server)
    shows(page, "Add candidates to begin")
    page.evaluate("""() => {
        const clipboardData = new DataTransfer();
        clipboardData.setData("text/plain", "eggplants\\n???\\tnoise");
        document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
    }""")
    press(page, "Control+Enter")
    expect(page.get_by_role("option")).to_have_text(["eggplants Is a synonym of an existing concept: Aubergines"])
    expect(page.locator("#place")).to_contain_text("Also called Eggplants")
    press(page, "ArrowRight")
    expect(page.get_by_role("option")).to_have_text(["??? Not a concept"])
    press(page, "r", "ArrowLeft", "ArrowLeft")
    expect(page.get_by_role("option")).to_have_text(["??? Rescued"])
    expect(page.locator(".definition")).to_have_text("noise")
    page.evaluate("""() => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File(["Name;Definition\\r\\nGRUYÈRE;a cheese\\r\\n"], "more.csv"));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }""")
    shows(page, "GRUYÈRE")
    expect(page.get_by_role("button", name="2 Duplicate", pressed=True)).to_be_visible()


def test_a_curator_clears_the_queue_by_keyboard(server, visit, enqueue, parents):
    engine = server.engine
    enqueue(server, "Brie", "Figs", "Bolts", "Ginger Kombucha", "Citrus", "Kombucha", "Lasi")
    ranked = engine.expand(["Brie"], k=9)[0].positions
    digit, position = next((at, one) for at, one in enumerate(ranked, 1) if at > 1 and one.parent)
    page = visit(server)
    shows(page, "Brie")
    expect(page.locator("#positions b")).to_have_text(
        [one.parent.name if one.parent else "Top level" for one in ranked]
    )
    press(page, str(digit))
    expect(page.locator(".outline b")).to_have_text(position.parent.name)
    press(page, "Enter")
    assert parents(engine, "Brie") == [position.parent.name]

    press(page, "s", "x")
    shows(page, "Kombucha")
    page.reload()
    shows(page, "Kombucha")
    press(page, "u")
    shows(page, "Bolts")
    press(page, "x")

    search_parent(page, "drinks")
    press(page, "Enter")
    shows(page, "Ginger Kombucha")
    page.locator("#positions li:not(:has(.over)) b").get_by_text("Kombucha").click()
    expect(page.locator(".evidence")).to_contain_text("Its name contains Kombucha.")
    press(page, "Enter")

    search_parent(page, "fruit")
    page.get_by_label("Adopt Lemons").check()
    page.get_by_label("Adopt Oranges").check()
    press(page, "Enter")
    assert [parents(engine, name) for name in ("Citrus", "Lemons", "Oranges")] == [["Fruit"], ["Citrus"], ["Citrus"]]

    press(page, "e")
    page.keyboard.type("Lassi")
    press(page, "Enter")
    shows(page, "Lassi")
    search_parent(page, "milk")
    search_parent(page, "drinks", "Shift+Enter")
    press(page, "Enter")
    assert parents(engine, "Lassi") == ["Milk", "Drinks"]

    shows(page, "Figs")
    press(page, "u")
    shows(page, "Lassi")
    assert parents(engine, "Lassi") is None


def test_shift_adds_a_parent_and_children_are_adopted_without_a_mouse(server, visit, enqueue):
    enqueue(server, "Hard Cheese")
    page = visit(server)
    shows(page, "Hard Cheese")
    ranked = server.engine.expand(["Hard Cheese"], k=9)[0].positions
    first, second, third, *_ = (digit for digit, position in enumerate(ranked, 1) if position.parent)
    press(page, str(first), f"Shift+Digit{second}", f"Shift+Digit{third}", f"Shift+Digit{second}")
    expect(page.locator("#positions li:has(:checked) kbd")).to_have_text([str(first), str(third)])
    search_parent(page, "cheese")
    press(page, "c", "ArrowDown", "Space", "Enter")
    (concept,) = server.engine.search("hard cheese").results
    assert (concept.path[-1], concept.child_count) == ("Cheese", 1)


def test_accepting_commits_what_the_preview_kept_as_one_revision(server, visit, enqueue, parents):
    enqueue(server, "Ginger Kombucha", "Kombucha", "Goat Cheese")
    page = visit(server)
    shows(page, "Kombucha")
    press(page, "a")
    page.get_by_label("From a probability of").fill("1")
    press(page, "Enter")
    expect(page.locator("#preview b")).to_have_text(["Kombucha", "Ginger Kombucha", "Goat Cheese"])
    assert server.engine.overview().revision == 1
    ticks = page.locator("#preview input")
    ticks.first.uncheck()
    expect(ticks.nth(1)).not_to_be_checked()
    ticks.first.check()
    ticks.last.uncheck()
    page.get_by_role("button", name="Commit 2 concepts").click()
    shows(page, "Goat Cheese")
    assert (parents(server.engine, "Ginger Kombucha"), server.engine.overview().revision) == (["Kombucha"], 2)


def test_another_curators_change_is_shown_and_never_overwritten(server, visit, enqueue, parents):
    enqueue(server, "Feta", "Brie")
    mine, theirs = visit(server), visit(server)
    for page, parent in ((mine, "milk"), (theirs, "cheese")):
        shows(page, "Feta")
        search_parent(page, parent)
    press(theirs, "Enter")
    press(mine, "Enter")
    expect(mine.get_by_role("alert")).to_contain_text("someone else has dealt with 'Feta'")
    expect(mine.locator("#candidate")).to_contain_text("Committed: Food › Dairy › Cheese")

    server.engine.insert([Insertion("brie", ["P010"])])
    press(theirs, "Enter")
    expect(theirs.get_by_role("alert")).to_contain_text("someone else has added 'brie'")
    expect(theirs.locator("#candidate")).to_contain_text("The taxonomy already has brie.")
    press(theirs, "Enter")
    assert (parents(server.engine, "Feta"), parents(server.engine, "Brie")) == (["Cheese"], None)


def test_markup_and_chinese_stay_text_through_browsing_history_and_export(server, visit, enqueue):
    enqueue(server, MARKUP, "乌龙茶")
    page = visit(server, viewport={"width": 390, "height": 800}, color_scheme="dark")
    shows(page, MARKUP)
    search_parent(page, "cheese")
    press(page, "Enter")
    expect(page.locator("#name [lang=zh]")).to_have_text("乌龙茶")
    search_parent(page, "onerror")
    expect(page.locator(".outline b")).to_have_text(MARKUP)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    press(page, "Enter")

    page.get_by_role("link", name="Browse").click()
    page.get_by_role("combobox").fill("龙")
    page.get_by_role("option", name="乌龙茶").click()
    page.get_by_role("button", name=MARKUP).click()
    shows(page, MARKUP)

    page.get_by_role("link", name="History").click()
    page.get_by_role("button", name="Undo revision 3").click()
    expect(page.locator("#changes summary")).to_contain_text(["Undid revision 3", "乌龙茶", MARKUP, "shop.csv"])
    page.locator("#changes summary").nth(2).click()
    expect(page.locator("#changes details[open] li")).to_contain_text("added under Cheese")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert download.value.suggested_filename == "shop.csv"
    assert "<b>Feta</b>" in download.value.path().read_text(encoding="utf-8")
    expect(page.locator("main img, footer img")).to_have_count(0)


def test_the_tree_fetches_a_wide_family_page_by_page(server, visit):
    server.engine.insert([Insertion(f"Brew {number:03}", ["P014"]) for number in range(250)])
    page = visit(server)
    page.get_by_role("link", name="Browse").click()
    expect(page.get_by_role("treeitem")).to_have_count(2)
    page.get_by_role("tree").press("ArrowRight")
    expect(page.get_by_role("treeitem", level=2)).to_have_count(200)
    press(page, "End")
    expect(page.get_by_role("treeitem", level=2)).to_have_count(252)
    press(page, "ArrowUp")
    expect(page.locator("#concept h2")).to_have_text("Tea")
    press(page, "ArrowLeft", "ArrowLeft")
    expect(page.get_by_role("treeitem")).to_have_count(2)


def test_the_key_is_asked_for_until_it_is_right_and_then_kept(serving, data, visit):
    with serving(data, api_key="sésame") as client:
        page = visit(client)
        page.get_by_role("textbox", name="API key").fill("wrong")
        press(page, "Enter")
        expect(page.get_by_role("alert")).to_have_text("The server refused that key.")
        page.get_by_role("textbox", name="API key").fill("sésame")
        press(page, "Enter")
        shows(page, "Add candidates to begin")
        page.reload()
        shows(page, "Add candidates to begin")


def test_an_empty_folder_takes_an_upload_reports_on_it_and_trains(serving, tmp_path, shop_file, visit):
    with serving(tmp_path / "empty") as client:
        page = visit(client)
        expect(page.get_by_text("This data folder is empty.")).to_be_visible()

        def upload(content):
            file = {"name": "shop.csv", "mimeType": "text/csv", "buffer": content}
            page.get_by_label("Taxonomy file").set_input_files(file)
            page.get_by_role("button", name="Import").click()

        upload(b"id,name,parents\n")
        expect(page.get_by_role("alert")).to_contain_text("no concepts")
        upload(shop_file.read_bytes() + b"P017,Cocoa,P999,,\n")
        expect(page.locator("#import-report")).to_contain_text("17 concepts")
        expect(page.locator("#import-report")).to_contain_text("undeclared parent P999")
        page.get_by_label("Effort").select_option("quick")
        page.get_by_role("button", name="Start training").click()
        expect(page.get_by_role("progressbar")).to_be_visible()
        expect(page.get_by_role("progressbar")).to_be_hidden(timeout=5 * PATIENCE)
        assert page.locator("#training-state").inner_text().startswith("Training finished.")
        page.get_by_role("link", name="Review candidates").click()
        shows(page, "Add candidates to begin")
