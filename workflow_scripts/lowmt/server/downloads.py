"""Translated files that wait for their download."""

import asyncio
import secrets
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import IO

from lowmt.server import limits


@dataclass(frozen=True)
class Download:
    file_name: str
    size: int
    file: IO[bytes]  # has no directory entry, so even a killed server leaves nothing on disk
    expiry_timer: asyncio.TimerHandle

    def read_bytes(self) -> bytes:
        self.file.seek(0)
        return self.file.read()


class DownloadStore:
    """Files by unguessable token. A file is deleted when it expires, or when newer ones exceed the limits."""

    def __init__(self) -> None:
        self._downloads: dict[str, Download] = {}

    def add_download(self, file_name: str, content: bytes) -> str:
        """Store `content`, and return its token."""
        token, file = secrets.token_urlsafe(), TemporaryFile()  # noqa: SIM115
        file.write(content)
        timer = asyncio.get_running_loop().call_later(limits.DOWNLOAD_LIFETIME_SECONDS, self._delete_download, token)
        self._downloads[token] = Download(file_name, len(content), file, timer)
        while len(self._downloads) > 1 and self._exceeds_limits():
            self._delete_download(next(iter(self._downloads)))
        return token

    def get_download(self, token: str) -> Download | None:
        return self._downloads.get(token)

    def close(self) -> None:
        for token in list(self._downloads):
            self._delete_download(token)

    def _exceeds_limits(self) -> bool:
        total_size = sum(download.size for download in self._downloads.values())
        return len(self._downloads) > limits.MAX_DOWNLOAD_COUNT or total_size > limits.MAX_DOWNLOAD_BYTES

    def _delete_download(self, token: str) -> None:
        download = self._downloads.pop(token)
        download.expiry_timer.cancel()
        download.file.close()
