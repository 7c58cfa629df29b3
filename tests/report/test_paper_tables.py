"""The LaTeX and Markdown tables."""

import re
import shutil
import subprocess
from pathlib import Path

import lxml.html
import pyromark
import pytest

from lowmt.evaluation import marks
from lowmt.evaluation.scores import ScoreRow
from lowmt.report.paper_tables import write_paper_tables

SIGNATURES = {f"{metric}_signature": f"nrefs:1|{metric}:a_b" for metric in ("bleu", "chrf", "ter")}
NOTE = r"from ~/50%_{a}^#&$\input <b>*x*</b> `y` | z--w"


def build_row(system, bleu, ter, direction="en-xx", **fields):
    fields = {"against": "base", "chrf": 50, "set": "test"} | SIGNATURES | fields
    return ScoreRow(system=system, direction=direction, bleu=bleu, ter=ter, **fields)


ROWS = [
    build_row("base_1", 99, 1),
    build_row("base", 20, 60, replicas=["base_1", "base_2"], bleu_sd=0.44, chrf_sd=0.1, ter_sd=1),
    build_row("my_mt", 25, 55, bleu_p=0.01, chrf_p=0.05, ter_p=0.01, warnings=[NOTE]),
    build_row("worse", 15, 70, bleu_p=0.2, ter_p=0.01),
    build_row("final", 99, 1),
    build_row("base", 30, 50, "xx-en", bleu_signature="tok:zh"),
]


def write_tables(rows=ROWS):
    write_paper_tables(rows, Path("scores.tex"), Path("scores.md"))
    page = pyromark.html(Path("scores.md").read_text(), options=pyromark.Options.ENABLE_TABLES)
    return Path("scores.tex").read_text(), lxml.html.fromstring(f"<div>{page}</div>")


def test_markdown_marks_significance_and_the_best_scores_with_lower_ter_as_better():
    _, page = write_tables()
    assert [[cell.text_content() for cell in row][:5] for row in page.iter("tr")] == [
        ["System", "en-xx BLEU", "en-xx chrF++", "en-xx TER↓", "xx-en BLEU"],
        ["base", "20.0 ± 0.4", "50.0 ± 0.1", "60.0 ± 1.0", "30.0"],
        ["my_mt", "25.0†", "50.0", "55.0†", "\N{EN DASH}"],
        ["worse", "15.0", "50.0", "70.0‡", "\N{EN DASH}"],
    ]
    assert page.xpath("//td[2 = position() or 4 = position()]/strong/text()") == ["25.0", "55.0"]


def test_markdown_caption_has_the_notes_as_text_and_each_directions_signature():
    caption = write_tables()[1].find("p").text_content()
    assert "The scores of base (en-xx) are means over 2 seeds." in caption
    assert f"For my_mt, {NOTE}." in caption
    assert "BLEU: nrefs:1|bleu:a_b (en-xx) and tok:zh (xx-en); for chrF++: nrefs:1|chrf:a_b; for TER" in caption


def test_latex_escapes_names_and_notes():
    latex, _ = write_tables()
    assert (
        r"my\_mt & \textbf{25.0}&$^\dagger$ & \textbf{50.0}& & \textbf{55.0}&$^\dagger$ & --& & --& & --& \\" in latex
    )
    assert r"\textasciitilde{}/50\%\_\{a\}\textasciicircum{}\#\&\$\textbackslash{}input \textless{}b" in latex
    assert latex.isascii()


def test_each_set_has_a_table_for_every_two_directions():
    rows = [build_row("base", 1, 1, f"en-x{index}", set=name) for name in ("dev", "test") for index in range(3)]
    latex, page = write_tables(rows)
    assert [len(header) for header in page.xpath("//thead/tr")] == [7, 4, 7, 4]
    assert latex.count(r"\toprule") == 4


def test_caption_has_one_sentence_for_each_mark():
    warnings = [marks.OUTSIDE_SYSTEM_MARK, marks.format_pretrained_mark("t5")]
    rows = [build_row("base", 1, 1), *(build_row(name, 1, 1, warnings=warnings) for name in "ab")]
    expected = "The training data of a and b is unknown. The pretrained model t5, which underlies a and b, may have"
    assert expected in write_tables(rows)[1].find("p").text_content()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs: sudo apt install texlive-latex-recommended")
def test_latex_compiles_in_two_columns_without_warnings():
    signature = "nrefs:1|case:mixed|eff:no|tok:13a|smooth:exp|version:2.6.0"
    narrow_rows = [row.model_copy(update={"set": "my_dev", "bleu_signature": signature}) for row in ROWS[:-1]]
    latex, _ = write_tables([*ROWS, *narrow_rows])
    assert re.findall(r"\\begin\{(table\*?)\}", latex) == ["table*", "table"]
    Path("paper.tex").write_text(
        r"\documentclass[twocolumn]{article}\usepackage{booktabs}\begin{document}Text.\input{scores}\end{document}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "paper"]
    log = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60).stdout
    assert re.findall(r".*(?:Overfull|Font Warning).*", log) == []
    labels = re.findall(r"\\newlabel\{(.*?)\}", Path("paper.aux").read_text())
    assert sorted(labels) == ["tab:scores-my_dev-en-xx", "tab:scores-test-en-xx"]
