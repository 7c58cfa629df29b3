"""Excel workbooks: a column of translations on each visible sheet that has the source column.

The sheet's XML is edited in place. Loading and saving the workbook with openpyxl would drop its drawings, its
extensions and the results of its formulas.
"""

from collections.abc import Iterator
from typing import Any

from lowmt.data.archives import Document
from lowmt.data.readers.inline import get_local_name
from lowmt.documents.formats.table_columns import CellTask, MissingColumnError, plan_cells
from lowmt.documents.formats.xlsx_sheets import Sheet
from lowmt.documents.package import Package
from lowmt.documents.segments import Segment
from lowmt.documents.translator import SegmentTranslator
from lowmt.errors import LowmtError
from lowmt.logs import logger

MAX_COLUMN_COUNT = 2**14


def translate_content(document: Document, translator: SegmentTranslator) -> bytes:
    package = Package(document)
    with package.reporting_damage():
        sheets = [sheet for sheet in _load_visible_sheets(package) if sheet.table]
    tasks_by_sheet: dict[Sheet, list[CellTask]] = {}
    errors: dict[Sheet, MissingColumnError] = {}
    for sheet in sheets:
        try:
            tasks_by_sheet[sheet] = plan_cells(sheet.table, sheet.column_count, translator)
        except MissingColumnError as error:
            errors[sheet] = error
    if errors and not tasks_by_sheet:
        raise next(iter(errors.values()))
    for sheet in errors:
        logger.warning("The sheet `%s` of %s has no column to translate.", sheet.title, document.label)
    segments = {
        (sheet, task): Segment(sheet.read_content(task.row_index, task.source_column))
        for sheet, tasks in tasks_by_sheet.items()
        for task in tasks
        if task.header is None
    }
    if any(task.target_column >= MAX_COLUMN_COUNT for _, task in segments):
        raise LowmtError(f"{document.label} has no empty column for the translations. Delete its last column.")
    translator.translate_segments(segments.values())
    with package.reporting_damage():
        for sheet, tasks in tasks_by_sheet.items():
            for task in tasks:
                sheet.write_cell(task, [task.header] if task.header else segments[sheet, task].content)
            if tasks and tasks[0].target_column == sheet.column_count:
                sheet.format_new_column(tasks[0].source_column)
            package.changed_parts[sheet.part_name] = sheet.root
    return package.serialize()


def _load_visible_sheets(package: Package) -> Iterator[Sheet]:
    workbook_name, workbook = package.parse_main_part("workbook")
    parts = package.list_related_parts(workbook_name)
    shared_strings: list[Any] = [
        element
        for part_type, name in parts.values()
        if part_type == "sharedStrings"
        for element in package.parse_part(name).iterfind("{*}si")
    ]
    for element in workbook.iterfind("{*}sheets/{*}sheet"):
        part_type, name = parts[{get_local_name(key): value for key, value in element.items()}["id"]]
        if element.get("state", "visible") != "visible":
            logger.warning("The hidden sheet `%s` of %s is not translated.", element.get("name"), package.label)
        elif part_type == "worksheet":
            yield Sheet(package, element.get("name", ""), name, shared_strings)
