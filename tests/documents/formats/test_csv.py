import csv
import io

import pytest

from document_translation import translate_text
from lowmt.errors import LowmtError


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (
            'id,English \r\n"1","a, b"\r\n\r\n,\r\n2,007\r\n3\r\n',
            'id,English ,es\r\n"1","a, b","A, B"\r\n\r\n,,\r\n2,007,007\r\n3\r\n',
        ),
        ('\ufeffsep=;\nMy title\nen;note\n"a\nb";x', '\ufeffsep=;\nMy title\nen;note;es\n"a\nb";x;"A\nB"'),
        ('Spanish,en,note\nhecho,a,x\n,b,"y, z"\n', 'Spanish,en,note\nhecho,a,x\nB,b,"y, z"\n'),
        ("en,es\na,\nes,en\n,b\n", "en,es\na,A\nes,en\nB,b\n"),
        ("Source text,Translation\na\n", "Source text,Translation\na,A\n"),
        ("water\nbread\n", "water,WATER\nbread,BREAD\n"),
        ("en,,\na,,\n", "en,es,\na,A,\n"),
        ("", ""),
    ],
)
def test_csv_adds_or_completes_target_column(table, expected):
    assert translate_text(table, "csv") == expected


@pytest.mark.parametrize("column", ["question", "2", "B"])
def test_csv_selects_column_by_header_number_or_letter(column):
    assert translate_text("en,Question\nx,a\n", "csv", column=column) == "en,Question,es\nx,a,A\n"


def test_tsv_keeps_unmatched_quotation_mark():
    assert translate_text('en\tid\n"a\t1\nb "c"\t2\n', "tsv") == 'en\tid\tes\n"a\t1\t"""A"\nb "c"\t2\tB "C"\n'


@pytest.mark.parametrize(
    ("translation", "expected"),
    [("=1+A1", "'=1+A1"), ("@a", "'@a"), ("- a", "'- a"), ("+a", "'+a"), ("-5", "-5"), ('a;=b,"', 'a;=b,"')],
)
def test_csv_translation_is_never_a_formula(translation, expected):
    output = translate_text("en\na\n", "csv", lambda lines: [translation])
    assert [*csv.reader(io.StringIO(output))] == [["en", "es"], ["a", expected]]


@pytest.mark.parametrize(
    ("table", "column", "message"),
    [
        ("id,French\n1,a\n", None, "no column named for the language `en`. Its columns are: 1 `id`, 2 `French`"),
        ("en,English\na,b\n", None, "several columns"),
        ("en,id\na,1\n", "text", "no single column `text`"),
        ("en,note\nIt costs 1,000 rupees,x\n", None, "row 2, has 3 cells, not 2"),
        ('en,id\n"a,1\n', None, "row 2: a quotation mark opens a cell"),
    ],
)
def test_csv_rejects_ambiguous_table(table, column, message):
    with pytest.raises(LowmtError, match=message):
        translate_text(table, "csv", column=column)


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("No.,Question,Notes\n1,a,x\n", "No.,Question,Notes,es\n1,a,x,A\n"),
        ("Title\nRank,Query\n1,a\n", "Title\nRank,Query,es\n1,a,A\n"),
        ("Topic,Query\nx,a b c\n", "Topic,Query,es\nx,a b c,A B C\n"),
        ("No.,Question,es\n1,a,\n2,b,done\n", "No.,Question,es\n1,a,A\n2,b,done\n"),
        ("1,a\n2,b c d\n", "1,a,A\n2,b c d,B C D\n"),
        ("cat,water\ndog,bread\n", "cat,water,WATER\ndog,bread,BREAD\n"),
    ],
)
def test_csv_infers_header_for_column_selected_by_number(table, expected):
    assert translate_text(table, "csv", column="2") == expected
