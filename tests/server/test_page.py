"""The page, in real Chromium."""

import json
import re
import shutil
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from bothways import Index

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"
QUERY = "how much will it cost to fix E-4012"

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=[*OFFLINE.split(), "--disable-sync"])


@pytest.fixture
def page(browser):
    """Fails on a script error, a breach of the page's policy, or a request to another host."""
    page, faults = browser.new_page(viewport={"width": 1280, "height": 800}), []
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on(
        "console", lambda note: note.type == "error" and "Failed to load" not in note.text and faults.append(note.text)
    )
    page.on("request", lambda request: urlsplit(request.url).hostname == "127.0.0.1" or faults.append(request.url))
    yield page
    page.close()
    assert faults == []


def expect_column(page, name, hits):
    expect(page.locator(f"section.{name} h3")).to_have_text([hit.title for hit in hits])


def state(page):
    return {name: value for name, [value] in parse_qs(urlsplit(page.url).query).items()}


def test_typing_fills_three_columns_that_show_how_hits_moved(page, api, corpus):
    page.goto(str(api.base_url))
    expect_column(page, "all", corpus.documents(limit=10))
    page.keyboard.type(QUERY)
    compared = corpus.compare(QUERY, 10)
    for name in "keyword", "semantic", "hybrid":
        expect_column(page, name, getattr(compared, name))
    fused = {hit.id for hit in compared.hybrid}
    expect(page.locator("path.keyword")).to_have_count(len(fused & {hit.id for hit in compared.keyword}))
    rank, hit = next((rank, hit) for rank, hit in enumerate(compared.hybrid, 1) if (hit.semantic_rank or 0) > rank)
    moved = page.locator("section.hybrid .hit").nth(rank - 1).locator(".move.semantic")
    expect(moved).to_have_text(f"Semantic #{hit.semantic_rank}↑{hit.semantic_rank - rank}")


def test_the_url_holds_every_control(page, api, corpus):
    page.goto(f"{api.base_url}/?q={QUERY}")
    page.get_by_role("slider").fill("75")
    page.get_by_label("Fusion").select_option("rrf")
    page.get_by_role("switch").check()
    page.get_by_role("button", name="Filter", exact=True).click()
    page.keyboard.type("year")
    page.get_by_label("Comparison").select_option("$gte")
    page.get_by_label("Value").fill("2020")
    page.keyboard.press("Enter")
    options = {"weights": (0.5, 1.5), "fusion": "rrf", "rerank": True, "where": {"year": {"$gte": 2020}}}
    hits = corpus.search(QUERY, 20, **options)
    expect(page.locator(".chip")).to_have_text("year is at least 2020")
    expect_column(page, "hybrid", hits[:10])
    page.get_by_role("button", name="Next").click()
    page.reload()
    expect_column(page, "hybrid", hits[10:])
    expect(page.get_by_role("slider")).to_have_value("75")
    assert json.loads(state(page)["where"]) == options["where"]
    page.go_back()
    expect_column(page, "hybrid", hits[:10])
    page.locator(".chip").click()
    expect_column(page, "hybrid", corpus.search(QUERY, **{**options, "where": None}))


def test_it_works_by_keyboard(page, api, corpus):
    page.goto(f"{api.base_url}/?q={QUERY}")
    expect(page.locator("section.hybrid .hit")).to_have_count(10)
    for key in "ArrowDown", "ArrowDown", "ArrowLeft", "Enter":
        page.keyboard.press(key)
    hit = corpus.search(QUERY, mode="keyword")[1]
    why, dialog = corpus.explain(QUERY, hit.id), page.get_by_role("dialog")
    expect(dialog.locator(".figures strong")).to_have_text(f"Rank {why.rank}")
    expect(dialog.locator(".row bdi")).to_have_text([*(term.term for term in why.terms), "similarity"])
    assert state(page)["hit"] == hit.id
    page.keyboard.press("Escape")
    expect(page).not_to_have_url(re.compile("hit="))
    expect(page.locator("section.keyword a").nth(1)).to_be_focused()
    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()


def test_html_stays_text_and_highlights_follow_emoji(page, served):
    html = "<img src=x onerror=\"document.title='run'\"><script>document.title='run'</script></li><u>&amp;"
    text = f"🙂𝒳🙂 otter {html}"
    client = served([{"id": html, "title": html, "text": text, html: "<u>tag</u>", "path": "<u>", "__proto__": 1}])
    page.goto(str(client.base_url))
    page.get_by_role("searchbox").fill("otter <u")
    expect(page.locator(".text mark").first).to_have_text("otter")
    expect(page.locator(".hit h3")).to_have_text(html)
    expect(page.locator(".text")).to_have_text(text)
    page.get_by_text("<u>tag</u>").click()
    expect(page.locator(".chip")).to_have_text(f"{html} is <u>tag</u>")
    page.locator(".hit a").click()
    expect(page.locator("dialog p.whole")).to_have_text(text)
    assert page.locator("main :is(img, script, u), dialog :is(img, script, u)").count() == 0
    assert page.title() == "otter <u · bothways"


def test_a_late_answer_does_not_replace_a_newer_one(page, served):
    client, held = served([{"title": "otter"}, {"title": "badger"}]), []
    page.route(
        "**/api/search", lambda route: held.append(route) if "otter" in route.request.post_data else route.fallback()
    )
    page.goto(str(client.base_url))
    with page.expect_request("**/api/search"):
        page.get_by_role("searchbox").fill("otter")
    page.get_by_role("searchbox").fill("badger")
    expect(page.locator(".hit h3")).to_have_text(["badger"])
    held[0].fulfill(json=client.get("/api/search?query=otter").json())
    page.evaluate("fetch('api/health').then(() => null)")
    expect(page.locator(".hit h3")).to_have_text(["badger"])


def test_it_asks_for_the_token_and_keeps_it_out_of_urls(page, served):
    token, urls = "sixteen-characters", []
    page.on("request", lambda request: urls.append(request.url))
    page.goto(f"{served(['otter'], token=token).base_url}/?q=otter")
    for given, shown in ("wrong", page.get_by_role("alert")), (token, page.locator(".hit")):
        page.get_by_label("needs its token").fill(given)
        page.keyboard.press("Enter")
        expect(shown).to_be_visible()
    page.reload()
    expect(page.locator(".hit")).to_be_visible()
    assert not any(token in url for url in urls)


def test_a_long_document_shows_its_match_and_comes_in_parts(page, served):
    text = "plain words " * 2000 + "and then an otter " + "plain words " * 20
    page.goto(f"{served([{'id': 'a/b', 'text': text}]).base_url}/?q=otter")
    expect(page.locator(".text")).to_have_text(re.compile("^.{0,60}otter"))
    page.locator(".hit").click()
    page.get_by_role("button", name="Show more").click()
    expect(page.locator("dialog p.whole")).to_have_text(text)
    page.get_by_role("button", name="Close").click()
    expect(page.get_by_role("dialog")).to_be_hidden()


def test_a_markdown_hit_shows_its_place_and_not_its_heading_marks(page, served, tmp_path):
    (tmp_path / "river.md").write_text("# Otters 🙂\n\n## Food\n\nAn otter eats fish.", "utf-8")
    with Index(encoder=None) as index:
        index.sync(tmp_path)
        page.goto(f"{served(index).base_url}/?q=otter fish")
        expect(page.locator(".text")).to_have_text("An otter eats fish.")
        expect(page.locator(".text mark")).to_have_text(["otter", "fish"])
        expect(page.locator(".place")).to_contain_text("river.md:")


def test_a_broken_url_gets_a_message_and_a_way_out(page, api):
    page.goto(f"{api.base_url}/?q=pain&where={{&page=-4&weight=x&fusion=best")
    expect(page.get_by_role("alert")).to_contain_text("not JSON")
    page.locator(".chip").click()
    expect(page.locator("section.hybrid .hit")).to_have_count(10)


def test_a_dark_phone_shows_one_column_at_a_time(page, api):
    page.set_viewport_size({"width": 340, "height": 700})
    page.emulate_media(color_scheme="dark")
    page.goto(f"{api.base_url}/?q={QUERY}")
    expect(page.locator("section:visible")).to_have_class("hybrid")
    page.get_by_role("button", name="Semantic").click()
    expect(page.locator("section:visible")).to_have_class("semantic")
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    background = page.evaluate("getComputedStyle(document.documentElement).backgroundColor")
    assert max(map(int, re.findall(r"\d+", background))) < 50
