"""`Translator` with memory and glossary files, around the engine `copy`."""

import json
from pathlib import Path

import openpyxl
import pytest

from lowmt import LowmtError, Translator
from lowmt.config.systems import SystemConfig
from lowmt.engines.corrections.table import Corrections
from lowmt.export.writing import write_export

EXPORT = Path("export")


@pytest.fixture(autouse=True)
def corrected_export():
    Path("words.json").write_text(Corrections(words={"old": "new"}, held_out={}).model_dump_json())
    write_export("copy", SystemConfig(), "en-es", EXPORT, Path("words.json"))


def test_translate_keeps_newlines_and_translates_each_line():
    assert Translator(EXPORT).translate(["old\n  old\r\n\nold\n"]) == ["new\n  new\r\n\nnew\n"]


def test_memory_files_apply_in_order_and_corrections_never_edit_entries():
    workbook = openpyxl.Workbook()
    for row in [("Spanish", "English"), ("old uno", "One."), ("dos", "Two.")]:
        workbook.active.append(row)
    workbook.save("approved.xlsx")
    Path("corrections.en-es.tsv").write_text("en\tes\nTwo.\tfirst\nTwo.\tlast\n")
    Path("empty.tsv").write_text("en\tes\n")
    Path("terms.jsonl").write_text(json.dumps({"en": "goat", "es": "old chiva"}))
    translator = Translator(
        EXPORT, memory=["approved.xlsx", "corrections.en-es.tsv", "empty.tsv"], glossary="terms.jsonl"
    )
    assert translator.translate(["One. Two. An old goat."]) == ["old uno last An new old chiva."]


def test_add_to_memory_applies_from_next_call():
    translator, origins = Translator(EXPORT), []
    for translation in ("uno", "un"):
        origins += [result.origin for result in translator.translate_with_details(["One."])]
        translator.add_to_memory("One.", translation)
    assert (origins, translator.translate(["One."])) == (["model", "memory"], ["un"])
    with pytest.raises(ValueError, match="must both contain text"):
        translator.add_to_memory("One.", " ")


def test_translator_names_missing_glossary():
    with pytest.raises(LowmtError, match=r"glossary: terms\.csv cannot be opened"):
        Translator(EXPORT, glossary=["terms.csv"])
