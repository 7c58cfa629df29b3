"""Pretrained models, fetched from the model hub before any job starts, so that compute nodes need no network."""

import sys
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

from lowmt.errors import LowmtError
from lowmt.places import get_cache_directory

# A very large HF_HUB_ETAG_TIMEOUT, as is set for slow mirrors, overflows in the hub's HTTP client.
MAX_ETAG_TIMEOUT_SECONDS = 86_400
REFUSAL_STATUSES = {HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND}


@dataclass(frozen=True)
class HubModel:
    """Files of one commit of a hub repository. huggingface_hub manages their cache and its locks."""

    name: str
    revision: str  # a full commit hash; or a branch, which then stays at the commit that is cached
    file_patterns: tuple[str, ...]  # no file is ever imported, and a pickle is read only as tensors

    def fetch(self) -> None:
        """Download the files that are not cached. If all are cached, the network is not used."""
        if self.find_cached_snapshot():
            return
        from huggingface_hub import constants

        constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, MAX_ETAG_TIMEOUT_SECONDS)
        print(f"Fetching {self.name} into {get_cache_directory('models')}", file=sys.stderr)
        try:
            self._resolve_snapshot(local_files_only=False)
        except Exception as error:  # the HTTP client's errors share no base class with huggingface_hub's
            raise LowmtError(f"{self.name} cannot be fetched from the model hub{_explain_failure(error)}") from None

    def get_snapshot_directory(self) -> Path:
        """Return the cached directory of the model's files, without using the network."""
        if directory := self.find_cached_snapshot():
            return directory
        raise LowmtError(
            f"{self.name} is missing or incomplete in {get_cache_directory('models')}. "
            "Run `lowmt fetch` with a network, and with the same LOWMT_CACHE."
        )

    def get_conversion_directory(self, format_name: str) -> Path:
        """Return the cache directory for a conversion of this revision to `format_name`."""
        return get_cache_directory("converted_models") / self.name / self.revision / format_name

    def find_cached_snapshot(self) -> Path | None:
        from huggingface_hub.errors import LocalEntryNotFoundError

        try:
            return self._resolve_snapshot(local_files_only=True)
        except LocalEntryNotFoundError:  # also raised for the snapshot of an interrupted download
            return None

    def _resolve_snapshot(self, *, local_files_only: bool) -> Path:
        from huggingface_hub import snapshot_download

        directory = snapshot_download(
            self.name,
            revision=self.revision,
            cache_dir=get_cache_directory("models"),
            allow_patterns=list(self.file_patterns),
            local_files_only=local_files_only,
        )
        return Path(directory)


def _explain_failure(error: Exception) -> str:
    """Return the end of the message for a failed download: its cause and the remedy."""
    from huggingface_hub.errors import HfHubHTTPError

    for cause in (error, error.__cause__):
        if isinstance(cause, HfHubHTTPError) and (status := cause.response.status_code) in REFUSAL_STATUSES:
            return (
                f", which returned HTTP {status}. Check the name and the revision. "
                "For a gated or private model, set HF_TOKEN."
            )
    return f" ({error}). Run `lowmt fetch` with a network."
