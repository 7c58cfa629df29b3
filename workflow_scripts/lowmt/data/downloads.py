"""Download sources that are given by URL, once, into the cache.

A URL may contain a password or a token. So it stays in the planner's memory: messages use `Download.label`, and jobs
use `Download.name`.
"""

import logging
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from urllib.parse import SplitResult, unquote, urlsplit

from lowmt.errors import LowmtError
from lowmt.places import get_cache_directory
from lowmt.storage.atomic import write_atomically
from lowmt.storage.digests import hash_text

logger = logging.getLogger(__name__)

SCHEMES = ("http://", "https://", "demo:")
RETRY_DELAYS_SECONDS = (1, 3, 9)
ARCHIVE_SIGNATURES = {".zip": b"PK", ".gz": b"\x1f\x8b", ".tgz": b"\x1f\x8b", ".xz": b"\xfd7zXZ", ".bz2": b"BZh"}


@dataclass(frozen=True)
class Download:
    url: str = field(repr=False)
    sha256: str | None = None
    suffix: str = ""  # of the file, such as `.tar.gz`, in case the URL lacks it
    remedy: str = "Check the URL, or download the file and give its path."  # for the error of a failed request

    @property
    def label(self) -> str:
        """The URL without its credentials, query and fragment."""
        parts = _split_url(self.url)
        return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="", fragment="").geturl()

    @property
    def name(self) -> str:
        """A unique relative path. It keeps the file's suffixes, which determine its format."""
        file_name = PurePosixPath(unquote(_split_url(self.url).path)).name
        safe_name = "".join(character if character.isalnum() or character in "._-" else "_" for character in file_name)
        stem = (safe_name.strip(".") or "download").removesuffix(self.suffix)
        return f"{hash_text(f'{self.url} {self.sha256}')}/{stem}{self.suffix}"


def _split_url(url: str) -> SplitResult:
    try:
        parts = urlsplit(url)
        _ = parts.port  # raises if a password has an unescaped `/`, `?` or `#`
    except ValueError:  # its message may quote the password
        raise ValueError("its host or port is malformed; special characters in a password need %-encoding") from None
    return parts


def get_download_path(name: str) -> Path:
    return get_cache_directory("downloads") / name


def fetch_download(download: Download) -> None:
    """Store the file at `get_download_path(download.name)`, unless it is there already."""
    path = get_download_path(download.name)
    if path.exists():
        return
    if download.url.startswith("demo:"):
        from lowmt.data.demo import write_demo_file

        with write_atomically(path) as temporary_path:
            write_demo_file(download.url.removeprefix("demo:"), temporary_path)
    else:
        print(f"Fetching {download.label}", file=sys.stderr)
        _fetch_with_retries(download, path)
        _discard_invalid_archive(download, path)


def _discard_invalid_archive(download: Download, path: Path) -> None:
    """Keep a login page or an error page that was served with status 200 out of the cache."""
    signature = ARCHIVE_SIGNATURES.get(path.suffix.lower(), b"")
    with path.open("rb") as file:
        is_valid = file.read(len(signature)) == signature
    if not is_valid:
        path.unlink()
        raise LowmtError(
            f"{download.label} did not return a {path.suffix} file. Check the URL in a browser, or download the file "
            "and give its path."
        )


def _fetch_with_retries(download: Download, path: Path) -> None:
    import pooch

    # These libraries log the whole URL, and their exceptions quote it.
    pooch.get_logger().setLevel("WARNING")
    logging.getLogger("urllib3").setLevel("ERROR")
    for delay_seconds in (*RETRY_DELAYS_SECONDS, None):
        try:
            pooch.retrieve(download.url, download.sha256, path.name, path.parent)
            return
        except (OSError, ValueError) as error:
            if "does not match the known hash" in str(error):
                message = f"{download.label} does not match its `sha256:`, so it is not the expected file. {error}"
                raise LowmtError(message) from None
            cause, is_transient = _describe_failure(error)
            if not is_transient or delay_seconds is None:
                raise LowmtError(f"{download.label} cannot be fetched ({cause}). {download.remedy}") from None
        logger.warning("Fetching %s failed (%s). Retrying in %g s.", download.label, cause, delay_seconds)
        time.sleep(delay_seconds)


def _describe_failure(error: Exception) -> tuple[str, bool]:
    """Return a description of `error` that has no part of the URL, and whether a retry may succeed."""
    from http.client import responses

    from requests import exceptions

    match error:
        case exceptions.HTTPError(response=response) if response is not None:
            status = response.status_code
            return f"HTTP {status} {responses.get(status, '')}".strip(), status >= 500 or status == 429
        case exceptions.ChunkedEncodingError():
            return "the connection closed before the end of the file", True
        case exceptions.SSLError():
            return "the TLS handshake or the certificate check failed", False
        case exceptions.Timeout():
            return "the connection timed out", False
        case exceptions.ConnectionError():
            return "the connection failed", False
        case OSError(strerror=str(description)) if not isinstance(error, exceptions.RequestException):
            return description, False
        case _:
            return type(error).__name__, False
