"""LibreTranslate's API, on a running server."""

import io
from concurrent.futures import ThreadPoolExecutor
from urllib.error import HTTPError

import openpyxl
import pytest
from libretranslatepy import LibreTranslateAPI

from lowmt import Translator
from lowmt.server import limits
from toy import generate_rows

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("server")]

COPY = {"source": "bn", "target": "he"}
SENTENCES = [english for english, _ in generate_rows(["en", "xx"], 40)]


@pytest.fixture(scope="module")
def expected_translations(server):
    with Translator(server.directory / "exports/baseline", threads=1) as translator:
        return translator.translate(SENTENCES)


def upload_file(server, name, content, **fields):
    return server.client.post("translate_file", data=COPY | fields, files={"file": (name, content)})


def test_libretranslate_client_translates_detects_and_lists_languages(server, expected_translations):
    client = LibreTranslateAPI(server.url)
    assert client.translate(SENTENCES[0], "en", "xx") == expected_translations[0]
    assert client.translate("অনেক ধন্যবাদ।", "auto", "he") == "תודה רבה."
    assert client.detect(SENTENCES[0])[0] == {"confidence": 100.0, "language": "en"}
    assert client.languages() == [
        {"code": "en", "name": "English", "targets": ["xx"]},
        {"code": "xx", "name": "xx", "targets": []},
        {"code": "bn", "name": "Bangla", "targets": ["he"]},
        {"code": "he", "name": "Hebrew", "targets": ["bn"]},
        {"code": "mni-Mtei", "name": "Manipuri (Meitei Mayek)", "targets": ["xx"]},
    ]


def test_libretranslate_client_needs_api_key_to_translate(keyed_server):
    client = LibreTranslateAPI(keyed_server.url, "test-key")
    assert (client.translate("text", "bn", "he"), len(client.languages())) == ("text", 2)
    with pytest.raises(HTTPError, match="403"):
        LibreTranslateAPI(keyed_server.url).translate("text", "bn", "he")


def test_translate_returns_each_concurrent_client_its_own_translation(server, expected_translations):
    with ThreadPoolExecutor(16) as pool:
        assert [*pool.map(lambda text: server.translate_text(text, "en", "xx"), SENTENCES)] == expected_translations
    assert len({*expected_translations}) > 1


@pytest.mark.parametrize(
    "build_request",
    [
        lambda fields: {"json": fields},
        lambda fields: {"data": fields},
        lambda fields: {"params": fields},
        lambda fields: {"files": {name: (None, value) for name, value in fields.items()}},
        lambda fields: {"content": "&".join(map("=".join, fields.items()))},  # unescaped, as from `curl --data`
    ],
)
def test_translate_accepts_each_body_encoding(server, build_request):
    response = server.client.post("translate", **build_request(COPY | {"q": "অনেক ধন্যবাদ।\r\n\r\né", "format": ""}))
    assert response.json() == {"translatedText": "תודה רבה.\n\né"}


def test_translate_returns_lists_for_a_list(server, expected_translations):
    fields = {"q": [SENTENCES[0], ""], "source": "auto", "target": "xx", "alternatives": 2}
    assert server.client.post("translate", json=fields).json() == {
        "translatedText": [expected_translations[0], ""],
        "detectedLanguage": [{"confidence": 100.0, "language": "en"}] * 2,
        "alternatives": [[], []],
    }


def test_translate_html_keeps_markup_and_escapes(server):
    texts = ['<p class="a">অনেক ধন্যবাদ।</p><code>অনেক ধন্যবাদ।</code>', "one &lt;script&gt;"]
    assert server.translate_text(texts, format="html") == [texts[0].replace("অনেক ধন্যবাদ।", "תודה רבה.", 1), texts[1]]


def test_translate_uses_memory_file_in_both_directions_that_it_names(server):
    assert server.translate_text("תודה רבה.", "he-IL", "BN") == "অনেক ধন্যবাদ।"


@pytest.mark.parametrize(
    ("fields", "expected_message"),
    [
        ({"q": ""}, "Invalid request: missing q parameter"),
        ({"target": None}, "Invalid request: missing target parameter"),
        ({"q": ["one", 2]}, "Invalid request: q parameter"),
        ({"format": "pdf"}, "format parameter: Input should be 'text' or 'html'"),
        ({"source": "fr"}, "fr is not supported"),
        ({"source": "mni-Beng", "target": "xx"}, "mni-Beng is not supported"),
        ({"source": "en"}, "he is not available as a target language from en"),
        ({"source": "auto", "target": "en"}, "en is not available as a target language"),
        ({"q": ["a"] * (limits.MAX_TEXT_COUNT + 1)}, "(1001) exceeds text limit (1000 texts)"),
        ({"q": "a\n" * limits.MAX_TEXT_CHARACTERS}, "exceeds text limit (100000 characters)"),
        ({"q": "a" * (limits.MAX_PARAGRAPH_CHARACTERS + 1)}, "A paragraph has 20,001 characters"),
    ],
)
def test_translate_refuses_invalid_field(server, fields, expected_message):
    response = server.client.post("translate", json=COPY | {"q": "text"} | fields)
    assert (response.status_code, expected_message in response.json()["error"]) == (400, True), response.text


@pytest.mark.parametrize(
    ("content_type", "body"),
    [
        ("application/json", b"{"),
        ("application/json", b"[]"),
        ("application/json", b'{"q": "\\ud800", "source": "bn", "target": "he"}'),
        pytest.param("application/json", b"[" * 100_000, id="nested"),
        ("application/x-www-form-urlencoded", b"q=%E9&source=bn&target=he"),
        ("multipart/form-data", b"text"),
        ("multipart/form-data; boundary=a", b"text"),
    ],
)
def test_translate_refuses_malformed_body(server, content_type, body):
    response = server.client.post("translate", content=body, headers={"Content-Type": content_type})
    assert (response.status_code, [*response.json()]) == (400, ["error"])


def test_translate_sentences_pairs_each_sentence_with_its_source(server):
    fields = COPY | {"q": "- One is here. অনেক ধন্যবাদ।\n\nTwo"}
    paragraphs = server.client.post("translate_sentences", json=fields).json()["paragraphs"]
    keys = ("prefix", "source", "translation", "origin")
    assert [[tuple(map(sentence.get, keys)) for sentence in sentences] for sentences in paragraphs] == [
        [("- ", "One is here.", "One is here.", "model"), (" ", "অনেক ধন্যবাদ।", "תודה רבה.", "memory")],
        [],
        [("", "Two", "Two", "model")],
    ]


def test_translate_sentences_keeps_memory_entry_of_two_sentences_whole(server):
    assert server.client.post("suggest", data=COPY | {"q": "Come in. Sit down.", "s": "שב."}).json() == {
        "success": True
    }
    fields = COPY | {"q": "Good day. Come in. Sit down."}
    (sentences,) = server.client.post("translate_sentences", json=fields).json()["paragraphs"]
    assert [sentence["translation"] for sentence in sentences] == ["Good day.", "שב."]


def test_translate_file_returns_url_of_attachment(server):
    response = upload_file(server, "../চিঠি.HTML", "<p>অনেক ধন্যবাদ।</p>".encode(), source="auto")
    url = response.json()["translatedFileUrl"]
    assert url.startswith(server.url)
    download = server.client.get(url)
    assert (download.text, download.headers["content-type"]) == ("<p>תודה רבה.</p>", "application/octet-stream")
    assert download.headers["content-disposition"] == (
        "attachment; filename*=UTF-8''%E0%A6%9A%E0%A6%BF%E0%A6%A0%E0%A6%BF.he.HTML"
    )
    assert server.client.get(url + "0").status_code == 404


def test_translate_file_translates_named_column_of_workbook(server):
    workbook = openpyxl.Workbook()
    for row in [["Notes", "Text"], ["a note", "অনেক ধন্যবাদ।"]]:
        workbook.active.append(row)
    workbook.save(buffer := io.BytesIO())
    url = upload_file(server, "table.xlsx", buffer.getvalue(), column="Text").json()["translatedFileUrl"]
    sheet = openpyxl.load_workbook(io.BytesIO(server.client.get(url).content)).active
    assert [*sheet.values][1] == ("a note", "অনেক ধন্যবাদ।", "תודה רבה.")


@pytest.mark.parametrize(
    ("name", "content", "fields", "expected_message"),
    [
        ("a.pdf", b"%PDF", {}, "file format not supported"),
        ("a.txt", b"caf\xe9", {}, "a.txt, line 1, is not UTF-8 text"),
        ("a.docx", b"PK", {}, "a.docx is damaged"),
        ("a.txt", b"text", {"source": "auto", "target": "xx"}, "Set `source` to one of: en, mni-Mtei"),
    ],
)
def test_translate_file_refuses_invalid_file(server, name, content, fields, expected_message):
    response = upload_file(server, name, content, **fields)
    assert (response.status_code, expected_message in response.json()["error"]) == (400, True), response.text


def test_translate_file_refuses_too_many_paragraphs(server):
    content = "\n".join(f"row {index}" for index in range(limits.MAX_FILE_PARAGRAPHS + 1)).encode()
    assert upload_file(server, "a.txt", content).json()["error"].startswith("a.txt has 50,001 paragraphs")


def test_frontend_settings_has_keys_of_libretranslate(server):
    settings = server.client.get("frontend/settings").json()
    assert {".txt", ".html"} <= {*settings.pop("supportedFilesFormat")}
    assert settings == {
        "charLimit": 100_000,
        "frontendTimeout": 400,
        "apiKeys": False,
        "keyRequired": False,
        "suggestions": True,
        "filesTranslation": True,
        "language": {"source": {"code": "en", "name": "English"}, "target": {"code": "xx", "name": "xx"}},
    }
