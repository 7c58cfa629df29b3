"""Replicas, several references, TER and an outside system, in one run of the real DAG."""

import re
from pathlib import Path

import lxml.html
import pytest
from sacrebleu import corpus_ter

from commands import read_scores, run_lowmt
from project import write_rows
from toy import generate_rows

CONFIG = """
recipe: baseline
directions: [en-xx]
data:
  train: {en-xx: train.tsv}
  dev: {en-xx: {en: dev.en, xx: [first.xx, second.xx]}}
metrics: {extra: [ter]}
size: tiny
hardware: {cores: 1}
corpora:
  clean: {filters: [rules]}
models:
  baseline: {seed: [1, 2], updates: 2, encoder_layers: 1, decoder_layers: 1, width: 32, ffn: 32, beam: 1}
systems:
  my_vendor: {translations: {en-xx: {dev: vendor.txt}}}
"""


@pytest.mark.slow
@pytest.mark.xdist_group("worker_2")
def test_run_compares_replicas_with_an_outside_system_and_rescores_only_its_changed_file():
    rows, directory, results = generate_rows(["en", "xx"], 420), Path.cwd(), Path("my run/results")
    sources, first = zip(*rows[400:], strict=True)
    second, vendor = ([" ".join(text.split()[words]) for text in first] for words in (slice(-1), slice(1, None)))
    for name, lines in {"dev.en": sources, "first.xx": first, "second.xx": second, "vendor.txt": vendor}.items():
        write_rows(name, zip(lines))
    write_rows("train.tsv", rows[:400])
    Path("my.yaml").write_text(CONFIG)

    assert re.search(r"dev +baseline .*\(sd .* mean of 2 seeds", run_lowmt(directory))
    scores = {system: row for (system, _, _), row in read_scores(results).items()}
    assert list(scores) == ["copy", "baseline_1", "baseline_2", "baseline", "my_vendor", "final"]
    assert scores["my_vendor"]["ter"] == f"{corpus_ter(vendor, [first, second]).score:.2f}"
    assert (scores["my_vendor"]["against"], scores["my_vendor"]["bleu_p"]) == ("baseline", "0.001")
    assert scores["final"]["note"] in {"baseline_1", "baseline_2"}
    assert re.search(r"my\\_vendor & \\textbf\{[\d.]+\}&\$\^\\dagger\$", (results / "scores.tex").read_text())
    assert "mean of seeds is not sacreBLEU's" in (results / "report.html").read_text()
    report_text = lxml.html.parse(results / "report.html").find(".//*[@id='scores']//table").text_content()
    assert all(text in report_text for text in ("TER", "my_vendor", "mean of 2 seeds", "sd\N{NO-BREAK SPACE}"))

    change_time = Path(write_rows("vendor.txt", zip(second))).stat().st_mtime
    run_lowmt(directory, "results/scores.tsv")
    changed_paths = (path for path in results.rglob("*.*") if path.is_file() and path.stat().st_mtime > change_time)
    assert {str(path.relative_to(results)) for path in changed_paths} == {
        "translations/my_vendor/en-xx/dev.txt",
        "metrics/my_vendor/en-xx/dev.json",
        "comparisons/en-xx/dev.json",
        *(f"scores.{suffix}" for suffix in ("tsv", "json", "tex", "md")),
    }
    assert read_scores(results)["my_vendor", "en-xx", "dev"]["ter"] == "0.00"
