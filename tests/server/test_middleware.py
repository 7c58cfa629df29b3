"""The checks of the site, the API key, the body size and the queue length, on a running server."""

from contextlib import ExitStack, closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from lowmt.server import limits
from server_process import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("server")]

FIELDS = {"q": "text", "source": "bn", "target": "he"}


def send_headers(server, path, content_length):
    """Start a request whose body never arrives, and return its connection."""
    connection = HTTPConnection(urlsplit(server.url).netloc, timeout=60)
    connection.request("POST", path, headers={"Content-Length": str(content_length)})
    return connection


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "site.example"},
        {"Host": "localhost.site.example", "Origin": "http://localhost.site.example"},
        {"Origin": "https://site.example"},
        {"Origin": "http://127.0.0.1"},  # another port
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_request_from_other_site_can_neither_read_nor_write(server, headers):
    assert server.client.get("languages", headers=headers).status_code == 403
    assert server.client.post("suggest", data=FIELDS | {"s": "changed"}, headers=headers).status_code == 403
    assert server.translate_text("text") == "text"


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "localhost:8080", "Origin": "http://localhost:8080", "Sec-Fetch-Site": "same-origin"},  # a tunnel
        {"Host": "[::1]:5000"},
        {"Origin": "moz-extension://0123", "Sec-Fetch-Site": "cross-site"},
    ],
)
def test_request_from_own_page_or_extension_is_allowed(server, headers):
    assert server.client.post("translate", data=FIELDS, headers=headers).json() == {"translatedText": "text"}


@pytest.mark.parametrize("path", ["", "languages", "missing"])
def test_response_has_content_security_policy_and_no_cors_header(server, path):
    headers = server.client.get(path).headers
    assert headers["content-security-policy"].startswith("default-src 'none'")
    assert "access-control-allow-origin" not in headers


@pytest.mark.parametrize("path", ["translate", "translate_sentences", "translate_file", "detect", "suggest"])
@pytest.mark.parametrize("key", [None, "wrong", "ক", ["test-key"]])
def test_endpoint_refuses_missing_or_invalid_api_key(keyed_server, path, key):
    assert keyed_server.client.post(path, json=FIELDS | {"s": "changed", "api_key": key}).status_code == 403


def test_languages_needs_api_key_only_under_unknown_host_name(keyed_server):
    client, headers = keyed_server.client, {"Host": "translate.example"}
    assert client.get("languages").status_code == 200
    assert client.get("languages", headers=headers).status_code == 403
    assert client.get("languages", headers=headers | {"Authorization": "Bearer test-key"}).status_code == 200


@pytest.mark.parametrize(
    ("path", "limit"), [("/translate", limits.MAX_BODY_BYTES), ("/translate_file", limits.MAX_UPLOAD_BYTES)]
)
def test_oversized_request_is_refused_before_its_body_arrives(server, path, limit):
    with closing(send_headers(server, path, limit + 1)) as connection:
        response = connection.getresponse()
        assert (response.status, f"{limit + 1:,} bytes" in response.read().decode()) == (413, True)


def test_oversized_chunked_body_is_refused(server):
    response = server.client.post("translate", content=iter([b"a" * limits.MAX_BODY_BYTES, b"a"]))
    assert (response.status_code, [*response.json()]) == (413, ["error"])


@pytest.mark.parametrize(
    ("path", "limit"), [("/translate", limits.MAX_PENDING_REQUESTS), ("/translate_file", limits.MAX_PENDING_UPLOADS)]
)
def test_full_queue_refuses_requests_until_clients_disconnect(server, path, limit):
    with ExitStack() as stack:
        for _ in range(limit):
            stack.enter_context(closing(send_headers(server, path, 10)))
        wait_until(lambda: server.client.post(path).status_code == 429)
        assert server.client.post(path).json()["error"].startswith(f"Slowdown: {limit} ")
    wait_until(lambda: server.client.post(path).status_code == 400)
