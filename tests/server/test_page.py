"""The web page, in a real browser."""

import shutil
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from threading import Thread

import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script>'

pytestmark = [
    pytest.mark.slow,
    pytest.mark.xdist_group("server"),
    pytest.mark.skipif(not CHROMIUM, reason="needs: sudo apt install chromium"),
]
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        yield context.new_page()


def open_page(page, server, source):
    page.goto(server.url)
    page.get_by_label("Translate from").select_option(source)


def test_page_saves_correction_by_keyboard_and_shows_text_as_text(page, server):
    urls, errors = [], []
    page.on("request", lambda request: urls.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))  # as from the CSP
    open_page(page, server, "bn")
    page.get_by_label("Text to translate").fill(f"GPS. অনেক ধন্যবাদ। আমি ভাত খাই।\n{MARKUP}\n{'ক' * 250}")
    page.get_by_role("button", name="আমি ভাত খাই।").press("Enter")
    expect(page.get_by_role("dialog").get_by_label("Translation")).to_be_focused()
    page.get_by_role("dialog").get_by_label("Translation").fill("אני אוכל <b>אורז</b>.")
    page.get_by_role("button", name="Save correction").press("Enter")
    expect(page.locator(".sentence.approved")).to_have_text(["תודה רבה.", "אני אוכל <b>אורז</b>."])
    expect(page.locator(".sentence.approved").last).to_be_focused()

    paragraphs = page.locator("#translation p")
    assert paragraphs.nth(1).text_content() == MARKUP
    assert paragraphs.evaluate_all("list => list.map(p => getComputedStyle(p).direction)") == ["rtl", "ltr", "ltr"]
    assert (page.title(), page.locator("main :is(img, script, b)").count(), errors) == ("lowmt", 0, [])
    assert all(url.startswith(server.url) for url in urls)
    assert "আমি ভাত খাই।\tאני אוכל <b>אורז</b>.\n" in (server.directory / "corrections.bn-he.tsv").read_text()
    for width in (1280, 320):
        page.set_viewport_size({"width": width, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_page_marks_doubtful_sentence_and_gives_reason(page, server):
    open_page(page, server, "en")
    expect(page.get_by_label("Swap the languages")).to_be_disabled()
    page.get_by_label("Text to translate").fill("Москва велика.")
    page.locator(".sentence.doubtful").click()
    expect(page.get_by_role("dialog")).to_contain_text("not in the training text")
    expect(page.locator("#status")).to_have_text("1 sentence, 1 doubtful")


def test_page_swaps_languages_and_texts(page, server):
    open_page(page, server, "bn")
    page.get_by_label("Text to translate").fill("অনেক ধন্যবাদ।")
    expect(page.locator("#translation")).to_have_text("תודה רבה.")
    page.get_by_label("Swap the languages").click()
    expect(page.get_by_label("Text to translate")).to_have_value("תודה רבה.")
    expect(page.locator("#translation")).to_have_text("অনেক ধন্যবাদ।")


def test_page_translates_dropped_file_and_reports_invalid_one(page, server):
    open_page(page, server, "bn")
    page.locator("#file").set_input_files({"name": "a.pdf", "mimeType": "application/pdf", "buffer": b"%PDF"})
    expect(page.locator("#file-status")).to_contain_text("file format not supported")
    transfer = page.evaluate_handle(
        "text => { const data = new DataTransfer(); data.items.add(new File([text], 'চিঠি.txt')); return data; }",
        "অনেক ধন্যবাদ।\n",
    )
    page.dispatch_event("#drop-zone", "drop", {"dataTransfer": transfer})
    with page.expect_download() as download:
        page.get_by_role("link", name="Download চিঠি.he.txt").click()
    assert download.value.path().read_text() == "תודה רבה.\n"


def test_page_asks_for_column_of_table_that_does_not_name_its_language(page, server):
    open_page(page, server, "bn")
    content = "Question,Answer\nHow are you?,অনেক ধন্যবাদ।\n".encode()
    page.locator("#file").set_input_files({"name": "a.csv", "mimeType": "text/csv", "buffer": content})
    page.get_by_label("Column").fill("Answer")
    page.get_by_label("Column").press("Enter")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download a.he.csv").click()
    assert download.value.path().read_text().endswith("অনেক ধন্যবাদ।,תודה רבה.\n")


def test_page_asks_for_api_key_until_it_is_valid(page, keyed_server):
    page.goto(keyed_server.url)
    for key, expected_error in [("wrong", "Invalid API key"), ("test-key", "")]:
        page.get_by_label("API key").fill(key)
        page.get_by_role("button", name="Continue").click()
        expect(page.locator("#error")).to_have_text(expected_error)
    page.get_by_label("Text to translate").fill("text")
    expect(page.locator("#translation")).to_have_text("text")


def test_page_of_other_origin_can_neither_read_nor_write(page, server):
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=Path.cwd())) as other_site:
        Thread(target=other_site.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{other_site.server_port}/")
        outcomes = page.evaluate(
            """url => Promise.allSettled([
                fetch(url + "languages"),
                fetch(url + "suggest", {method: "POST", mode: "no-cors", body: "q=text&s=changed&source=bn&target=he"}),
            ]).then(results => results.map(result => result.status))""",
            server.url,
        )
        page.close()
        other_site.shutdown()
    assert (outcomes[0], server.translate_text("text")) == ("rejected", "text")


def test_page_keeps_direction_on_reload_and_offers_no_number_for_correction(page, server):
    open_page(page, server, "he")
    page.reload()
    expect(page.get_by_label("Translate from")).to_have_value("he")
    page.get_by_label("Text to translate").fill("1. Go home.\n1.1. Stop! 25\n30")
    expect(page.locator(".sentence")).to_have_text(["Go home.", "Stop!"])
    expect(page.locator("#translation p")).to_have_text(["1. Go home.", "1.1. Stop! 25", "30"])
