import datetime
import io
import zipfile

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Font

from document_translation import convert_to_uppercase, look_up, translate_bytes
from lowmt.errors import LowmtError


def build_workbook(*rows):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    return workbook


def save_workbook(workbook):
    workbook.save(file := io.BytesIO())
    return file.getvalue()


def translate_workbook(workbook, translate=convert_to_uppercase, **options):
    output = translate_bytes(save_workbook(workbook), "xlsx", translate, **options)
    return openpyxl.load_workbook(io.BytesIO(output), rich_text=True)


def test_xlsx_adds_column_and_keeps_other_cells():
    date = datetime.datetime(2027, 1, 9)
    rows = [["Title"], ["English", "n"], ["a\nb", "=1+1"], [], [7], [date], ["#N/A"], ["=B3"], ["007"]]
    sheet = translate_workbook(build_workbook(*rows)).active
    assert [cell.value for cell in sheet["C"]] == [None, "es", "A\nB", None, 7, date, None, None, "007"]
    assert [row[:2] for row in sheet.values] == [(*row, None, None)[:2] for row in rows]


def test_xlsx_new_column_has_style_width_and_merged_cells_of_source():
    workbook = build_workbook(["en", "id"], ["a", 1], [None, 2])
    workbook.active["A2"].font, workbook.active["XFD2"].font = Font(italic=True), Font(bold=True)
    workbook.active.column_dimensions["A"].width = 50
    workbook.active.merge_cells("A2:A3")
    sheet = translate_workbook(workbook).active
    assert (sheet["C2"].value, sheet["C2"].font.italic, sheet.column_dimensions["C"].width) == ("A", True, 50)
    assert {*map(str, sheet.merged_cells.ranges)} == {"A2:A3", "C2:C3"}


def test_xlsx_completes_target_column_with_text_that_is_never_a_formula():
    workbook = build_workbook(["es", "en"], ["hecho", "a"], [None, "b"], [None, "c"])
    sheet = translate_workbook(workbook, look_up({"b": "=1+1", "c": "<&>"})).active
    assert [(cell.value, cell.data_type) for cell in sheet["A"][1:]] == [("hecho", "s"), ("=1+1", "s"), ("<&>", "s")]


def test_xlsx_keeps_formatting_on_its_words():
    bold = InlineFont(b=True)
    workbook = build_workbook(["en"], [CellRichText("a ", TextBlock(bold, "red"), " car")])
    sheet = translate_workbook(workbook, look_up({"a <g1>red</g1> car": "un coche <g1>rojo</g1>"})).active
    assert sheet["B2"].value == CellRichText("un coche ", TextBlock(bold, "rojo"))


def test_xlsx_translates_each_visible_sheet_with_the_column(caplog):
    workbook = build_workbook(["en"], ["a"])
    for title, header in [("second", "en"), ("hidden", "en"), ("other", "price")]:
        workbook.create_sheet(title).append([header, "id"])
        workbook[title].append(["b", 1])
    workbook["hidden"].sheet_state = "hidden"
    assert [[*sheet.values][1] for sheet in translate_workbook(workbook)] == [
        ("a", "A"),
        ("b", 1, "B"),
        ("b", 1),
        ("b", 1),
    ]
    assert [record.args[0] for record in caplog.records] == ["hidden", "other"]


def test_xlsx_copies_other_parts_byte_for_byte():
    workbook = build_workbook(["en", "n"], ["a", 1])
    (chart := BarChart()).add_data(Reference(workbook.active, 2, 2, 2, 2))
    workbook.active.add_chart(chart)
    content = save_workbook(workbook)
    before, after = (zipfile.ZipFile(io.BytesIO(data)) for data in (content, translate_bytes(content, "xlsx")))
    assert [name for name in before.namelist() if before.read(name) != after.read(name)] == ["xl/worksheets/sheet1.xml"]


def test_xlsx_lists_columns_if_none_matches():
    with pytest.raises(LowmtError, match=r"Its columns are: 1 `id`, 2 `question`.*`--column`"):
        translate_workbook(build_workbook(["id", "question"], [1, "a"]))
