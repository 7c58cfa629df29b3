"""Measure what a document's format costs beside its translation. Usage: documents.py EXPORT_DIRECTORY SOURCE_FILE

Each line of the file becomes a paragraph, cue, message or row, in which the second word is bold where the format has
formatting. Times are CPU seconds on one thread.
"""

import csv
import html
import io
import sys
import time
from collections.abc import Callable
from pathlib import Path

import docx
import openpyxl
import polib

from harness import read_lines
from lowmt import Translator
from lowmt.data.archives import Document
from lowmt.documents.translation import translate_document
from lowmt.documents.translator import SegmentTranslator

LINE_COUNT = 1000


def format_bold(line: str, template: str, escape: Callable[[str], str] = html.escape) -> str:
    first, second, rest = map(escape, split_second_word(line))
    return first + template.format(second) + rest


def split_second_word(line: str) -> tuple[str, str, str]:
    first, second, *rest = line.split(" ", 2)
    return f"{first} ", second, " ".join(["", *rest])


def build_documents(lines: list[str], language: str) -> dict[str, bytes]:
    document, workbook, catalog = docx.Document(), openpyxl.Workbook(), polib.POFile()
    rows = [[language], *([line] for line in lines)]
    for line in lines:
        paragraph = document.add_paragraph()
        for index, text in enumerate(split_second_word(line)):
            paragraph.add_run(text).bold = index == 1 or None
        catalog.append(polib.POEntry(msgid=line))
    for row in rows:
        workbook.active.append(row)
    document.save(docx_file := io.BytesIO())
    workbook.save(xlsx_file := io.BytesIO())
    csv.writer(csv_file := io.StringIO(), quoting=csv.QUOTE_ALL).writerows(rows)

    def join_lines(template: str, bold: str, escape: Callable[[str], str] = html.escape) -> str:
        return "".join(template.format(index + 1, format_bold(line, bold, escape)) for index, line in enumerate(lines))

    units = join_lines('<trans-unit id="{}"><source>{}</source></trans-unit>', '<g id="1">{}</g>')
    texts = {
        "html": join_lines("<p>{1}</p>\n", "<b>{}</b>"),
        "markdown": join_lines("{1}\n\n", "**{}**"),
        "srt": join_lines("{}\n00:00:01,000 --> 00:00:02,000\n{}\n\n", "<b>{}</b>", str),
        "po": str(catalog),
        "xliff": f'<xliff version="1.2"><file><body>{units}</body></file></xliff>',
        "usfm": "\\id MRK\n\\c 1\n\\p\n" + join_lines("\\v {} {}\n", "\\bd {}\\bd*", str),
        "csv": csv_file.getvalue(),
    }
    return {"docx": docx_file.getvalue(), "xlsx": xlsx_file.getvalue()} | {name: texts[name].encode() for name in texts}


def main(export: str, source_path: str) -> None:
    lines = [line for line in dict.fromkeys(read_lines(Path(source_path))) if " " in line][:LINE_COUNT]
    with Translator(export, threads=1) as translator:
        start = time.process_time()
        translator.translate(lines)
        plain_seconds = time.process_time() - start
        print(f"{len(lines):,} plain lines: {plain_seconds:.2f} s")
        start = time.process_time()
        translator.translate([format_bold(line, "<g1>{}</g1>", str) for line in lines])
        print(f"The same with a bold word: {time.process_time() - start:.2f} s")
    for format_name, content in build_documents(lines, translator.source).items():
        # Any change to a line makes the format write it again.
        marker = SegmentTranslator(
            lambda lines: [f"{line}!" for line in lines], translator.source, translator.target, ""
        )
        start = time.process_time()
        translate_document(Document(format_name, "", io.BytesIO(content)), format_name, marker)
        seconds = time.process_time() - start
        print(f"Reading and writing {format_name}: {seconds:.2f} s, {seconds / plain_seconds:.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
