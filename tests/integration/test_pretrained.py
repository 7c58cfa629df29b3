"""The real t5-small through the DAG. tests/jobs/nmt/test_pretrained.py has the other families."""

import re
from pathlib import Path

import pytest

from commands import assert_export_matches_run, read_scores, run_command, run_lowmt
from project import write_rows
from toy import read_rows

pytestmark = pytest.mark.slow

RESULTS = Path("my run/results")
FRENCH = {"dog": "chien", "cat": "chat", "bird": "oiseau", "horse": "cheval", "king": "roi", "boat": "bateau"}
CONFIG = """
recipe: distill
pretrained: google-t5/t5-small
directions: [en-xx]
data: {train: {en-xx: train.tsv}, dev: {en-xx: dev.tsv}, sets: {new: {en-xx: {en: new.txt}}}}
corpora: {clean: {filters: []}, teacher_output: {filters: [], sample: 3}}
models:
  pretrained: {updates: 3, warmup: 1, batch_tokens: 128, validate_every: 3, learning_rate: 0.002, copying: 0}
  untuned: {like: pretrained, updates: 0}
  student: {updates: 2, warmup: 1, validate_every: 2, batch_tokens: 128}
size: tiny
final: pretrained
"""


@pytest.mark.xdist_group("worker_2")
def test_t5_small_is_fine_tuned_scored_exported_and_used_as_a_teacher():
    """The target is French that ends in ` ò`, which T5 lacks. No tag is named, so the data must select French."""
    rows = [
        (f"The {first} and the {second}", f"Le {FRENCH[first]} et le {FRENCH[second]} ò")
        for first in FRENCH
        for second in FRENCH
        if first != second
    ]
    write_rows("train.tsv", rows[4:])
    write_rows("dev.tsv", rows[:4])
    Path("new.txt").write_text("The big black %s dog\n")
    Path("my.yaml").write_text(CONFIG)
    run_lowmt(Path(), "all")

    assert "chien et le chat" in (RESULTS / "translations/untuned/en-xx/dev.txt").read_text()
    assert "from google-t5/t5-small, which may have seen" in read_scores(RESULTS)["final", "en-xx", "dev"]["note"]
    assert "google-t5/t5-small" in read_scores(RESULTS)["student", "en-xx", "dev"]["note"]
    assert all(" et " in target for _, target in read_rows(RESULTS / "corpora/teacher_output/en-xx/text.tsv"))
    assert re.search(r"pretrained:\s+google-t5/t5-small@[0-9a-f]{40}", (RESULTS / "plan.yaml").read_text())
    assert "whose licence is apache-2.0" in (RESULTS / "report.html").read_text()
    card = (RESULTS / "export/en-xx/README.md").read_text()
    assert "licence, apache-2.0, applies" in card.replace("\\", "")
    program = re.search(r"```python\n(.*?)```", card, re.DOTALL)[1].replace("THIS_DIRECTORY", f"{RESULTS}/export/en-xx")
    assert "cheval" in run_command("python", "-c", program.replace("A sentence.", "The horse"))
    translation = run_command(
        "sh", "-c", f"echo 'The <b>dog</b> of Muñoz and the 1,250 cats' | lowmt translate '{RESULTS}/export/en-xx'"
    )
    assert all(translation.count(text) == 1 for text in ("<b>", "</b>", "1,250", "chien", "Muñoz"))
    assert "chien noir %s" in (RESULTS / "translations/untuned/en-xx/new.txt").read_text()
    assert_export_matches_run(Path("my run"), "pretrained", "en-xx", "dev")
