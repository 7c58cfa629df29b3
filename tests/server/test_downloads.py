import asyncio

import pytest

from lowmt.server import limits
from lowmt.server.downloads import DownloadStore


@pytest.mark.parametrize(("limit_name", "limit"), [("MAX_DOWNLOAD_COUNT", 2), ("MAX_DOWNLOAD_BYTES", 8)])
def test_add_download_deletes_oldest_file_over_limit(monkeypatch, limit_name, limit):
    async def add_downloads():
        return [store.add_download("a.txt", content) for content in (b"one", b"two", b"three")]

    monkeypatch.setattr(limits, limit_name, limit)
    store = DownloadStore()
    downloads = map(store.get_download, asyncio.run(add_downloads()))
    assert [download and download.read_bytes() for download in downloads] == [None, b"two", b"three"]
    store.close()


def test_download_is_deleted_when_it_expires(monkeypatch):
    async def check_expiry():
        download = store.get_download(token := store.add_download("a.txt", b"text"))
        await asyncio.sleep(0.001)
        assert (store.get_download(token), download.file.closed) == (None, True)

    monkeypatch.setattr(limits, "DOWNLOAD_LIFETIME_SECONDS", 0)
    store = DownloadStore()
    asyncio.run(check_expiry())
