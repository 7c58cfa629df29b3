"""Open a source file as a stream of bytes, decompressing any archives around it."""

import io
import tarfile
import zipfile
from collections.abc import Buffer, Callable, Iterator, Sequence
from compression import bz2, gzip, lzma, zlib, zstd
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import PurePath
from typing import IO, Any

from lowmt.data import limits
from lowmt.data.sources import SourceFile
from lowmt.errors import LowmtError, suggest_name

DECOMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".tgz": gzip.open,
    ".xz": lzma.open,
    ".bz2": bz2.open,
    ".zst": zstd.open,
}
ENCODING_FLAG = "`--encoding`: `cp1252` for Windows' ANSI, or `utf-16` for its Unicode"
DECOMPRESSION_ERRORS = (
    OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile, tarfile.TarError,
)  # fmt: skip


type OpenMember = tuple[IO[bytes], PurePath, int]
"""The stream, the name and the size in bytes of a file in an archive."""


@dataclass(frozen=True)
class Document:
    """An open, decompressed file."""

    label: str
    suffix: str  # of the innermost file name, in lower case
    stream: io.BufferedIOBase
    encoding: str = "utf-8"
    encoding_option: str = (  # how the user sets `encoding`, for error messages
        "the `encoding:` key: `{path: a.csv, encoding: cp1252}`, or for one of two files, "
        "`{path: {en: a.en, es: a.es}, encoding: {es: utf-16}}`"
    )
    member_bytes: int = 0  # the size of the file in its zip or tar archive, once extracted

    def read_bytes(self) -> bytes:
        content = self.stream.read(limits.MAX_DOCUMENT_BYTES + 1)
        if len(content) > limits.MAX_DOCUMENT_BYTES:
            raise LowmtError(f"{self.label} is over 1 GiB, the limit for its format. Split it, or save it as TSV.")
        return content


class CorruptFileError(LowmtError):
    def __init__(self, label: str, cause: Exception | str) -> None:
        super().__init__(
            f"{label} is damaged, truncated, or not in the format that its suffix indicates ({cause}). "
            "Copy or save it again."
        )


class CompressionRatioError(LowmtError):
    def __init__(self, label: str) -> None:
        super().__init__(
            f"{label} decompresses to over {limits.MAX_COMPRESSION_RATIO} times its size, the limit. "
            "If it is text, decompress it first."
        )


class _BoundedStream(io.RawIOBase):
    """A decompressing stream that raises a `LowmtError` if it is corrupt or yields more than `max_bytes`."""

    def __init__(self, stream: IO[bytes], label: str, max_bytes: int) -> None:
        self.stream, self.label, self.remaining_bytes = stream, label, max_bytes

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Buffer) -> int:
        view = memoryview(buffer)
        try:
            chunk = self.stream.read(len(view))
        except DECOMPRESSION_ERRORS as error:
            raise CorruptFileError(self.label, error) from None
        self.remaining_bytes -= len(chunk)
        if self.remaining_bytes < 0:
            raise CompressionRatioError(self.label)
        view[: len(chunk)] = chunk
        return len(chunk)


@contextmanager
def open_document(file: SourceFile) -> Iterator[Document]:
    with ExitStack() as stack:
        try:
            stream: io.BufferedReader[Any] = stack.enter_context(file.path.open("rb"))
        except OSError as error:
            raise LowmtError(f"{file.label} cannot be opened: {error.strerror}.") from None
        max_bytes = limits.get_max_decompressed_bytes(file.path.stat().st_size)
        name, member_bytes = PurePath(file.path.name), 0
        for _ in range(limits.MAX_ARCHIVE_DEPTH + 1):
            suffix = name.suffix.lower()
            if suffix in DECOMPRESSORS:
                inner_stream = stack.enter_context(DECOMPRESSORS[suffix](stream))
                name = name.with_suffix(".tar" if suffix == ".tgz" else "")
            elif suffix == ".zip" or (suffix == ".tar" and file.member):
                open_member = _open_zip_member if suffix == ".zip" else _open_tar_member
                try:
                    inner_stream, name, member_bytes = stack.enter_context(open_member(stream, file))
                except (*DECOMPRESSION_ERRORS, RuntimeError) as error:  # RuntimeError: the archive is encrypted
                    raise CorruptFileError(file.label, error) from None
            else:
                label = f"{file.label} ({file.member})" if file.member else file.label
                yield Document(label, suffix, stream, file.encoding, member_bytes=member_bytes)
                return
            stream = io.BufferedReader(_BoundedStream(inner_stream, file.label, max_bytes))
        raise LowmtError(f"{file.label} nests over {limits.MAX_ARCHIVE_DEPTH} archives, the limit. Extract it first.")


def open_package(file_label: str, content: bytes) -> zipfile.ZipFile:
    """Open the zip archive of an xlsx or DOCX file, unless its members exceed the limit on decompression."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    if sum(entry.file_size for entry in archive.infolist()) > limits.get_max_decompressed_bytes(len(content)):
        raise CompressionRatioError(file_label)
    return archive


@contextmanager
def _open_zip_member(stream: io.BufferedReader[Any], file: SourceFile) -> Iterator[OpenMember]:
    seekable_stream = stream if stream.seekable() else io.BytesIO(Document(file.label, ".zip", stream).read_bytes())
    with zipfile.ZipFile(seekable_stream) as archive:
        name = _select_member([entry.filename for entry in archive.infolist() if not entry.is_dir()], file)
        with archive.open(name) as member:
            yield member, PurePath(name), archive.getinfo(name).file_size


@contextmanager
def _open_tar_member(stream: io.BufferedReader[Any], file: SourceFile) -> Iterator[OpenMember]:
    """Open `file.member` in one pass over `stream`. Nothing is extracted to disk, and links are not followed."""
    with tarfile.open(fileobj=stream, mode="r|") as archive:
        entries = ((entry.name.removeprefix("./"), entry) for entry in archive if entry.isfile())
        names = []
        for name, entry in entries:
            names.append(name)
            if _matches_member(name, file) and (member := archive.extractfile(entry)):
                yield member, PurePath(name), entry.size
                if name == file.member or member.tell() < entry.size:  # not a glob, or only a sample was read
                    return
                break
        try:
            names += [name for name, _ in entries]
        except DECOMPRESSION_ERRORS as error:
            raise CorruptFileError(file.label, error) from None
        _select_member(names, file)  # raises unless there is exactly one match


def _matches_member(name: str, file: SourceFile) -> bool:
    return name == file.member or (fnmatchcase(name, file.member or "*") and not _is_metadata_file(PurePath(name)))


def _select_member(names: Sequence[str], file: SourceFile) -> str:
    """Return the only data file among `names` that matches `file.member`, or else has the suffix `file.language`."""
    if file.member and file.member in names:
        return file.member
    candidates = [name for name in names if _matches_member(name, file)]
    if file.member and not candidates:
        raise LowmtError(f"{file.label} has no member `{file.member}`. {suggest_name(file.member, names)}")
    if file.language and not file.member and len(candidates) > 1:
        candidates = [name for name in candidates if name.endswith(f".{file.language}")]
    if len(candidates) != 1:
        raise LowmtError(
            f"{file.label} contains {', '.join(names) or 'no files'}. Name the file to read with `member:`."
        )
    return candidates[0]


def _is_metadata_file(name: PurePath) -> bool:
    return name.parts[0] == "__MACOSX" or name.name.startswith(".") or name.stem.upper() in {"README", "LICENSE"}
