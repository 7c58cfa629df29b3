"""The real DAG with the real programs, on synthetic languages."""

import re
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest
from humanfriendly import parse_size

from commands import read_scores, run_command, run_lowmt
from lowmt import Translator
from lowmt.tokenization.encoded import EncodedCorpus
from lowmt.tokenization.vocabulary import Vocabulary
from lowmt.workflow.cleanup import measure_disk_usage
from toy import format_tsv, generate_rows, read_rows

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("worker_2")]  # the tests share `finished_run`

ROOT = Path(__file__).parents[2]
ROWS = generate_rows(["en", "xx", "yy"], 1650)
TRAIN, TEST = ROWS[:1600], ROWS[1600:]
MEMORY = {TRAIN[0][0]: f"{TRAIN[1][1]} {TRAIN[2][1]}", TEST[2][0]: "approved, but in the test set"}
CONFIG = """
recipe: baseline
directions: [en-xx, en-yy]
data:
  train:
    en-xx: {en: train.en, xx: train.xx}
    yy-en: train.tsv
  test: {en-xx: test.tsv}
  memory: {en-xx: memory.tsv}
  sets: {blind: {en-yy: {en: blind.en}}}
size: tiny
hardware: {cores: 1}
corpora:
  clean: {filters: [rules]}
vocabularies:
  joint: {size: 600}
models:
  baseline: {updates: 350, width: 64, ffn: 128, batch_tokens: 600, learning_rate: 0.01, dropout: 0, average: 2}
final: [copy, baseline]
"""


class FinishedRun(NamedTuple):
    directory: Path
    results: Path
    output: str


@pytest.fixture(scope="module")
def finished_run(tmp_path_factory):
    directory = tmp_path_factory.mktemp("workflow")
    leaked_rows = [(TEST[0][0].upper(), "leak", "leak")]
    files = {
        "my.yaml": CONFIG,
        "train.en": format_tsv(row[:1] for row in TRAIN + leaked_rows),
        "train.xx": format_tsv(row[1:2] for row in TRAIN + leaked_rows),
        "train.tsv": format_tsv(row[::-2] for row in TRAIN),
        "test.tsv": format_tsv(row[:2] for row in TEST),
        "memory.tsv": format_tsv([("en", "xx"), *MEMORY.items()]),
        "blind.en": format_tsv([TEST[0][:1], ("",), TEST[1][:1]]),
    }
    for name, text in files.items():
        (directory / name).write_text(text)
    return FinishedRun(directory, directory / "my run/results", run_lowmt(directory))


def test_run_learns_both_directions(finished_run):
    _, results, output = finished_run
    scores = read_scores(results)
    for direction_and_set in [("en-xx", "test"), ("en-xx", "dev"), ("en-yy", "dev")]:
        assert float(scores["copy", *direction_and_set]["bleu"]) < 1
        assert float(scores["final", *direction_and_set]["bleu"]) > 80
        assert scores["final", *direction_and_set]["note"] == "baseline"
    assert re.search(r"350/350 updates, [\d,]+ tokens/s, dev loss [\d.]+, \w+ left", output)
    assert re.search(r"en-xx +test +final +[\d.]+", output)
    assert str(results / "scores.tsv") in output


def test_run_keeps_empty_line_of_set_without_references(finished_run):
    lines = (finished_run.results / "translations/final/en-yy/blind.txt").read_text().split("\n")
    assert [len(line.split()) for line in lines] == [5, 0, 5, 0]


def test_run_reports_confidence_intervals_and_p_values(finished_run):
    scores = read_scores(finished_run.results)
    copy, final = (scores[system, "en-xx", "dev"] for system in ("copy", "final"))
    assert (copy["against"], copy["chrf_p"], final["chrf_p"]) == ("baseline", "0.001", "")
    assert 0 < float(copy["chrf_ci"]) < 5
    assert "The final system is <strong><bdi>baseline" in (finished_run.results / "report.html").read_text()


def test_translate_with_copied_export_matches_run_without_importing_torch(finished_run):
    directory, results, _ = finished_run
    shutil.copytree(results / "export/en-yy", "my export")
    output = run_command("lowmt", "translate", "my export", directory / "blind.en")
    assert output == (results / "translations/final/en-yy/blind.txt").read_text()
    program = "import sys, lowmt; lowmt.Translator('my export').translate(['a dog']); print(*sys.modules)"
    assert {"torch", "fairseq", "snakemake"}.isdisjoint(run_command("python", "-c", program).split())


def test_model_card_has_data_scores_and_working_ctranslate2_example(finished_run):
    export = finished_run.results / "export/en-xx"
    card = (export / "README.md").read_text()
    assert "| train.en + train.xx | 1,601 |" in card
    assert re.search(r"\| test \| [\d.]+ ± ", card)
    program = re.search(r"```python\n(.*?)```", card, re.DOTALL)[1]
    program = re.sub(r"THIS_[A-Z]+", str(export), program)
    output = run_command("python", "-c", program.replace("A sentence.", TEST[1][0]))
    assert output.strip() == (finished_run.results / "translations/final/en-xx/test.txt").read_text().splitlines()[1]


def read_training_sentences(results):
    vocabulary = Vocabulary(results / "vocabularies/joint")
    encoded_directories = [*(results / "encoded/joint/clean").iterdir()]
    assert len(encoded_directories) == 2
    return {
        vocabulary.processor.decode(corpus.get_sentence(row, column).tolist()).lower()
        for corpus in (EncodedCorpus(directory, 2) for directory in encoded_directories)
        for row in range(len(corpus.lengths))
        for column in range(2)
    }


def test_run_trains_on_memory_and_exports_it_without_scoring_it(finished_run):
    results, (correction, test_entry) = finished_run.results, MEMORY.values()
    assert read_training_sentences(results) & {TRAIN[0][1], correction, test_entry} == {correction}
    assert Translator(results / "export/en-xx", threads=1).translate(MEMORY) == [correction, test_entry]
    assert test_entry not in (results / "translations/final/en-xx/test.txt").read_text().splitlines()


def test_run_trains_on_no_test_sentence(finished_run):
    results = finished_run.results
    training_sentences = read_training_sentences(results)
    assert len(training_sentences & {english for english, *_ in TRAIN}) > 1000
    assert training_sentences.isdisjoint({"leak", *(sentence for row in TEST for sentence in row)})
    rejected_rows = read_rows(results / "corpora/clean/en-xx/rejected.tsv")
    assert ("test_leak", "train.en + train.xx", "1601", TEST[0][0].upper(), "leak") in rejected_rows


def test_run_schedules_no_job_after_input_is_touched(finished_run):
    (finished_run.directory / "train.tsv").touch()
    assert "Nothing to be done" in run_lowmt(finished_run.directory)


def read_checkpoint_times(directory):
    return {path: path.stat().st_mtime_ns for path in directory.glob("my run/work/train/*/*.pt")}


def read_dry_run_summary(output):
    """Return the cells of the table that `output` ends with, by stage and column."""
    headers, _, *rows = (re.split(r" {2,}", line) for line in output.rstrip().rpartition("\n\n")[2].splitlines())
    return {row[0]: dict(zip(headers, row, strict=True)) for row in rows}


def test_run_writes_tensorboard_events_under_model_name(finished_run):
    assert [*finished_run.directory.glob("my run/logs/tensorboard/baseline/shared/events.out.tfevents.*")]


def test_dry_run_estimates_disk_usage_of_real_run(finished_run):
    directory, results, _ = finished_run
    total = read_dry_run_summary(run_command("lowmt", "run", directory / "my.yaml", "-d", "new", "-n"))["total"]
    assert 0.5 < parse_size(total["disk"]) / measure_disk_usage([results, results.parent / "work"], set()) < 2


def test_run_restores_deleted_model_without_training(finished_run):
    directory, results, _ = finished_run
    model_path = results / "models/baseline/shared/model.pt"
    weights = model_path.read_bytes()
    model_path.unlink()
    checkpoint_times = read_checkpoint_times(directory)
    summary = read_dry_run_summary(run_lowmt(directory, "results/models/baseline/shared/", "-n"))
    assert [[*row.values()] for row in summary.values()] == [["training", "1", "0", "0"], ["total", "1", "0", "0"]]
    run_lowmt(directory, "results/models/baseline")
    assert model_path.read_bytes() == weights
    assert read_checkpoint_times(directory) == checkpoint_times != {}


def test_run_uses_stored_model_as_sharded_system_and_as_parent(finished_run):
    directory, results, _ = finished_run
    (directory / "later.yaml").write_text("""
        recipe: baseline
        directions: [en-xx]
        data: {train: {en-xx: test.tsv}, dev: {en-xx: test.tsv}}
        shards: 3
        hardware: {cores: 1}
        corpora: {clean: {filters: [], leakage: keep}}
        models:
          baseline: null
          old: {path: my run/results/models/baseline}
          tuned: {init: old, data: clean, updates: 2, learning_rate: 0.0001, rdrop: 5}
        final: tuned
    """)
    targets = ["results/translations/old/en-xx/dev.txt", "results/models/tuned/shared/history.tsv"]
    run_command("lowmt", "run", directory / "later.yaml", "-d", "later", *targets)
    assert Path("later", targets[0]).read_text() == (results / "translations/baseline/en-xx/test.txt").read_text()
    assert float(read_rows(Path("later", targets[1]))[-1][1]) < 1


def test_run_prints_error_of_failed_job_without_traceback():
    Path("train.tsv").write_text(format_tsv(row[:2] for row in TEST))
    Path("my.yaml").write_text(
        "directions: en-xx\ndata: {train: &a {en-xx: train.tsv}, dev: *a}\ncorpora: {clean: {filters: []}}"
    )
    output = run_lowmt(Path(), "data", fails=True)
    assert "Error: train/en-xx would lose 50 of its 50 rows" in output
    assert re.findall(r"Traceback|\w+Exception|\w*Error\b", output) == ["Error"] * output.count("Error in rule") + [
        "Error"
    ]


def test_snakemake_reports_unknown_model_target_in_one_line(tmp_path):
    output = run_command("snakemake", "results/models/basline/", "-n", "-d", tmp_path, cwd=ROOT, fails=True)
    assert re.fullmatch(r"Error: The target .* Did you mean `baseline`\?", output.splitlines()[-1])


def test_run_reports_unknown_config_key_in_one_line():
    Path("my.yaml").write_text("directions: [en-xx]\ndata: {trian: {}}")
    assert run_lowmt(Path(), fails=True).splitlines()[-1].endswith("`trian` is not a valid key. Did you mean `train`?")


@pytest.mark.parametrize(
    ("arguments", "pattern"),
    [
        ("-n", r"rule fetch:.*\ntotal +\d+ +[\d.]+ +[\d.]+ [MG]B\n$"),
        ("--dag", "digraph"),
        ("results/export/es-ast/ --rulegraph", '"export".*"train"'),
        ("--profile slurm -n", r"gpu=1.*GPU hours.*\ntotal +\d+ +[\d.]+ +<?[\d.]+ +[\d.]+ [MG]B\n$"),
    ],
)
def test_snakemake_inspects_demo_without_writing_files(arguments, pattern, tmp_path):
    assert re.search(pattern, run_command("snakemake", "-d", tmp_path, *arguments.split(), cwd=ROOT), re.DOTALL)
    assert {path.name for path in tmp_path.iterdir()} <= {".snakemake"}
