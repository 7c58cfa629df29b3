"""Read and write the cells of one worksheet's XML."""

import re
from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from lxml import etree
from openpyxl.utils import column_index_from_string, get_column_letter, range_boundaries
from openpyxl.utils.escape import unescape

from lowmt.documents.formats.table_columns import CellTask
from lowmt.documents.package import XML_SPACE, Package
from lowmt.documents.segments import Code, Content, Role, get_text

TEXT_TYPES = frozenset({"s", "str", "inlineStr"})
# A character that XML cannot hold is written as `_x000B_`, so text of that form needs its underscore escaped.
UNWRITABLE_PATTERN = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
SURROGATE_PATTERN = re.compile("[\ud800-\udfff]")


class Sheet:
    def __init__(self, package: Package, title: str, part_name: str, shared_strings: list[Any]) -> None:
        root = package.parse_part(part_name)
        self.title, self.part_name, self.root, self.shared_strings = title, part_name, root, shared_strings
        self.namespace = root.tag.removesuffix("worksheet")
        self.cells: dict[tuple[int, int], Any] = {}  # those with content, by row and column index
        self.table: dict[int, dict[int, str]] = {}
        row_index = -1
        for row in root.iterfind("{*}sheetData/{*}row"):
            row_index = int(row.get("r") or row_index + 2) - 1
            for column, cell in _enumerate_cells(row) if any(map(len, row)) else ():
                if not len(cell):
                    continue
                self.cells[row_index, column] = cell
                if (text := get_text(self.read_content(row_index, column))).strip() or _has_formula(cell):
                    self.table.setdefault(row_index, {})[column] = text
                    package.count_bytes(len(text))  # any number of cells may share one long string
        merges = root.iterfind("{*}mergeCells/{*}mergeCell")
        self.merged_ranges = [range_boundaries(element.get("ref", "")) for element in merges]
        self.column_count = max(
            [
                0,
                *(max(cells) + 1 for cells in self.table.values()),
                *(right or 0 for _, _, right, _ in self.merged_ranges),
            ]
        )

    def read_content(self, row_index: int, column: int) -> Content:
        """Return the text of a cell, with the formatting of its words. A number is returned as it is stored."""
        cell = self.cells[row_index, column]
        match cell.get("t"):
            case "s":
                string = self.shared_strings[int(index)] if (index := cell.findtext("{*}v")) else None
            case "inlineStr":
                string = cell.find("{*}is")
            case "e":  # such as #N/A
                return []
            case _:
                return [_decode_text(cell.findtext("{*}v"))]
        content: Content = []
        for element in () if string is None else string.iterchildren("{*}t", "{*}r"):
            if element.tag.endswith("}t"):
                content.append(_decode_text(element.text))
            else:
                text, properties = _decode_text(element.findtext("{*}t")), element.find("{*}rPr")
                content += [text] if properties is None else [Code(Role.START, properties), text, Code(Role.END, None)]
        return content

    def write_cell(self, task: CellTask, content: Content) -> None:
        """Write `content` as a string, which is never evaluated. A source cell that is not text is copied."""
        source = self.cells[task.row_index, task.source_column]
        cell = self._find_or_insert_cell(source.getparent(), task.row_index, task.target_column)
        del cell[:]
        if style := source.get("s"):
            cell.set("s", cell.get("s", style) if task.target_column < self.column_count else style)
        if task.header or source.get("t") in TEXT_TYPES:
            cell.set("t", "inlineStr")
            self._write_string(etree.SubElement(cell, f"{self.namespace}is"), content)
        elif text := get_text(content):
            cell.set("t", source.get("t", "n"))
            etree.SubElement(cell, f"{self.namespace}v").text = source.findtext("{*}v", text)

    def format_new_column(self, source_column: int) -> None:
        """Give the column after the last one the width and the merged cells of `source_column`."""
        number, letter = self.column_count + 1, get_column_letter(self.column_count + 1)
        if (dimension := self.root.find("{*}dimension")) is not None:
            left, top, right, bottom = range_boundaries(dimension.get("ref", "A1"))
            last_cell = f"{get_column_letter(max(right or 1, number))}{max(bottom or 1, max(self.table) + 1)}"
            dimension.set("ref", f"{get_column_letter(left or 1)}{top or 1}:{last_cell}")
        for left, top, _, bottom in self.merged_ranges:
            if left == source_column + 1 and top != bottom:
                merges = self.root.find("{*}mergeCells")
                etree.SubElement(merges, f"{self.namespace}mergeCell", ref=f"{letter}{top}:{letter}{bottom}")
                merges.set("count", str(len(merges)))
        self._copy_column_width(source_column + 1, number)

    def _copy_column_width(self, source_number: int, number: int) -> None:
        ranges = [(int(col.get("min", 0)), int(col.get("max", 0)), col) for col in self.root.iterfind("{*}cols/{*}col")]
        source = next((element for first, last, element in ranges if first <= source_number <= last), None)
        if source is None:
            return
        parts = [(number, number, source)]
        for first, last, element in ranges:
            parts += (first, min(last, number - 1), element), (max(first, number + 1), last, element)
        source.getparent()[:] = [
            source.makeelement(source.tag, {**element.attrib, "min": str(first), "max": str(last)})
            for first, last, element in sorted(parts, key=lambda part: part[0])
            if first <= last
        ]

    def _find_or_insert_cell(self, row: Any, row_index: int, column: int) -> Any:
        row.attrib.pop("spans", None)  # an optional hint, which the new cell may contradict
        previous = None
        for cell_column, cell in _enumerate_cells(row):
            if cell_column == column:
                return cell
            if cell_column > column:
                break
            previous = cell
        cell = row.makeelement(f"{self.namespace}c", r=f"{get_column_letter(column + 1)}{row_index + 1}")
        row.insert(0 if previous is None else row.index(previous) + 1, cell)
        return cell

    def _write_string(self, string: Any, content: Content) -> None:
        has_runs, properties = len(content) > 1, None
        for item in content:
            if isinstance(item, Code):
                properties = item.markup
                continue
            parent = etree.SubElement(string, f"{self.namespace}r") if has_runs else string
            if properties is not None:
                parent.append(deepcopy(properties))
            text = UNWRITABLE_PATTERN.sub(lambda match: f"_x{ord(match[0]):04X}_", item)
            etree.SubElement(parent, f"{self.namespace}t", {XML_SPACE: "preserve"}).text = text


def _has_formula(cell: Any) -> bool:
    return cell.get("t") == "e" or cell.find("{*}f") is not None


def _decode_text(text: str | None) -> str:
    text = unescape(text or "")
    return (
        text.encode("utf-16", "surrogatepass").decode("utf-16", "replace") if SURROGATE_PATTERN.search(text) else text
    )


def _enumerate_cells(row: Any) -> Iterator[tuple[int, Any]]:
    """Yield the column index of each cell, and the cell. Without a reference, a cell follows the previous one."""
    column = -1
    for cell in row.iterchildren("{*}c"):
        letters = cell.get("r", "").rstrip("0123456789")
        column = column_index_from_string(letters) - 1 if letters else column + 1
        yield column, cell
