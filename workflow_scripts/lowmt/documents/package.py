"""An Office Open XML package: a zip archive of XML parts. Only the parts that are marked as changed are rewritten."""

import io
import posixpath
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from typing import Any

from lxml import etree

from lowmt.data.archives import DECOMPRESSION_ERRORS, CorruptFileError, Document, open_package
from lowmt.data.readers.markup import parse_xml
from lowmt.documents.text_files import check_markup_size
from lowmt.errors import LowmtError

COMPOUND_FILE_SIGNATURE = b"\xd0\xcf\x11\xe0"
XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"


class Package:
    def __init__(self, document: Document) -> None:
        self.label, self.parsed_bytes = document.label, 0
        self.changed_parts: dict[str, Any] = {}  # the root elements, by part name
        content = document.read_bytes()
        if content.startswith(COMPOUND_FILE_SIGNATURE):
            raise LowmtError(
                f"{self.label} is encrypted, or in the format of Office 97. Save it as DOCX or xlsx without a password."
            )
        with self.reporting_damage():
            self.archive = open_package(self.label, content)
            self.archive.getinfo("[Content_Types].xml")
            if damaged_name := self.archive.testzip():  # now, rather than after the translation
                raise CorruptFileError(self.label, f"the checksum of {damaged_name} is wrong")

    @contextmanager
    def reporting_damage(self) -> Iterator[None]:
        """Convert what a missing part, a wrong index or an invalid archive raises to a `CorruptFileError`."""
        try:
            yield
        except (*DECOMPRESSION_ERRORS, LookupError, RuntimeError, ValueError) as error:
            raise CorruptFileError(self.label, error) from None

    def count_bytes(self, byte_count: int) -> None:
        """Add to the size of what is held in memory, which must stay under the limit."""
        self.parsed_bytes += byte_count
        check_markup_size(self.label, self.parsed_bytes)

    def parse_part(self, name: str) -> Any:
        with self.reporting_damage():
            self.count_bytes(self.archive.getinfo(name).file_size)
            return parse_xml(f"{self.label} ({name})", self.archive.read(name))

    def list_related_parts(self, name: str) -> dict[str, tuple[str, str]]:
        """Return the type and name of each part that the part `name`, or for "" the package, refers to, by id."""
        directory, _, file_name = name.rpartition("/")
        relationships_name = f"{directory}/_rels/{file_name}.rels".removeprefix("/")
        if relationships_name not in self.archive.NameToInfo:
            return {}
        return {
            element.get("Id"): (
                element.get("Type", "").rpartition("/")[2],
                posixpath.normpath(posixpath.join("/", directory, element.get("Target", ""))).lstrip("/"),
            )
            for element in self.parse_part(relationships_name).iterfind("{*}Relationship")
            if element.get("TargetMode") != "External"
        }

    def parse_main_part(self, root_name: str) -> tuple[str, Any]:
        """Return the name and the root of the main part, whose local name must be `root_name`."""
        for part_type, name in self.list_related_parts("").values():
            if part_type == "officeDocument" and etree.QName(root := self.parse_part(name)).localname == root_name:
                return name, root
        raise CorruptFileError(self.label, f"it has no {root_name}")

    def serialize(self) -> bytes:
        output = io.BytesIO()
        with zipfile.ZipFile(output, "w") as archive:
            for entry in self.archive.NameToInfo.values():
                if (root := self.changed_parts.get(entry.filename)) is not None:
                    content = etree.tostring(root.getroottree(), encoding="UTF-8", standalone=True)
                    archive.writestr(copy(entry), content)
                else:
                    with self.archive.open(entry) as source, archive.open(copy(entry), "w") as target:
                        shutil.copyfileobj(source, target)
        return output.getvalue()
