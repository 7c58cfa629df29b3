"""The documented round trip: `lowmt fairseq` runs and fine-tunes a model, and a run imports the checkpoint."""

import json
import pickle
import shutil
import tarfile
import zipfile
from argparse import Namespace
from contextlib import chdir
from pathlib import Path

import pytest

from commands import assert_export_matches_run, read_scores, run_command, run_lowmt
from lowmt.errors import LowmtError
from lowmt.models.transformer.checkpoint_header import read_checkpoint_header
from project import build_plan, write_rows
from toy import read_rows

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("worker_1")]

ARCHIVE = Path(__file__).parents[1] / "fixtures/format_1/run.tar.xz"  # its model saves a training
SCRIPT = """
MODEL=run/results/models/baseline/shared
lowmt fairseq dictionary $MODEL > dict.txt
lowmt fairseq encode $MODEL en-xx < plain.en > pieces.en
lowmt fairseq encode $MODEL xx < exports/baseline.txt > pieces.xx
lowmt fairseq preprocess -s en -t xx --trainpref pieces --validpref pieces \
    --srcdict dict.txt --joined-dictionary --destdir data
lowmt fairseq generate data --path $MODEL/model.pt --gen-subset valid --beam 4 --lenpen 1 --cpu --num-workers 0 |
    grep ^H- | sort -V | cut -f 3 | lowmt fairseq decode $MODEL xx > generated.txt
lowmt fairseq train data $(lowmt fairseq architecture $MODEL) --finetune-from-model $MODEL/model.pt --cpu \
    --num-workers 0 --optimizer adam --lr 1e-7 --max-tokens 2000 --max-update 1 --save-dir data
cp $MODEL/spm.model data
"""
CONFIG = """
directions: [en-xx]
data: {train: {en-xx: plain.tsv}, dev: {en-xx: plain.tsv}}
hardware: {cores: 1}
corpora:
  clean: {filters: [], leakage: keep}
  taught: {from: clean, translate: forward, with: baseline, filters: [], leakage: keep}
models:
  baseline: {path: DATA/checkpoint_best.pt, sentencepiece: DATA/spm.model}
  tuned: {init: baseline, data: taught, updates: 2}
final: baseline
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    with chdir(directory := tmp_path_factory.mktemp("fairseq")), tarfile.open(ARCHIVE) as archive:
        archive.extractall()
        run_command("bash", "-eo", "pipefail", "-c", SCRIPT)
    return directory


def format_node(project):
    return f"{{path: {project}/data/checkpoint_best.pt, sentencepiece: {project}/data/spm.model, directions: [en-xx]}}"


def test_documented_pipeline_generates_the_translations_of_the_export(project):
    assert (project / "pieces.en").read_text().startswith("<2xx> ▁")
    assert (project / "generated.txt").read_text() == (project / "exports/baseline.txt").read_text()


def test_command_refuses_unknown_tag_and_rotary_model(project):
    directory = shutil.copytree(project / "run/results/models/baseline/shared", Path("model"))
    assert "has no tag for en-zz" in run_command("lowmt", "fairseq", "encode", directory, "en-zz", fails=True)
    manifest = json.loads((directory / "model.json").read_text())
    manifest["architecture"]["positions"] = "rotary"
    (directory / "model.json").write_text(json.dumps(manifest))
    assert "has rotary `positions`" in run_command("lowmt", "fairseq", "architecture", directory, fails=True)


def test_checkpoint_serves_as_system_teacher_parent_and_export(project):
    sides = [(project / name).read_text().splitlines() for name in ("plain.en", "exports/baseline.txt")]
    write_rows("plain.tsv", pairs := [*zip(*sides, strict=True)])
    Path("my.yaml").write_text(CONFIG.replace("DATA", f"{project}/data"))
    assert "is assumed to translate en-xx" in run_lowmt(Path())

    results = Path("my run/results")
    assert (results / "translations/baseline/en-xx/dev.txt").read_text().splitlines() == sides[1]
    assert "from a fairseq checkpoint" in read_scores(results)["tuned", "en-xx", "dev"]["note"]
    (taught_path,) = results.glob("corpora/taught/*/text.tsv")
    assert {*map(tuple, read_rows(taught_path))} == {*pairs}
    assert float(read_rows(results / "models/tuned/shared/history.tsv")[-1][1]) < 1
    assert_export_matches_run(Path("my run"), "baseline", "en-xx", "dev")


@pytest.mark.parametrize(
    ("languages", "is_refused"), [(("en", "xx"), True), (("eng", "tgt"), True), (("src", "tgt"), False)]
)
def test_plan_refuses_direction_that_untagged_checkpoint_contradicts(project, languages, is_refused):
    symbols = (project / "dict.txt").read_text().replace("<2", "<untagged")
    for language in languages:
        Path(f"dict.{language}.txt").write_text(symbols)
    shapes = read_checkpoint_header(project / "data/checkpoint_best.pt", "checkpoint").shapes
    with zipfile.ZipFile("theirs.pt", "w") as archive:  # the planner reads only the options and the shapes
        options = Namespace(arch="transformer", source_lang=languages[0], target_lang=languages[1])
        archive.writestr("theirs/data.pkl", pickle.dumps({"args": options, "model": shapes}))
    node = {"path": "theirs.pt", "sentencepiece": f"{project}/data/spm.model", "directions": ["xx-en"]}
    if is_refused:
        with pytest.raises(LowmtError, match="has no target tags, so it cannot translate xx-en"):
            build_plan(models={"theirs": node})
    else:
        assert "theirs/xx-en/dev" in build_plan(models={"theirs": node}).translate


def test_checkpoints_with_same_dictionaries_form_ensemble(project):
    models = f"models: {{first: {format_node(project)}, second: {format_node(project)}}}"
    plan = build_plan(f"{models}\nsystems: {{both: {{model: [first, second]}}}}")
    assert [model.path.name for model in plan.translate["both/en-xx/dev"].system.models] == ["first", "second"]
    assert "both/xx-en/dev" not in plan.translate


def test_child_of_checkpoint_gets_fine_tuning_defaults(project):
    plan = build_plan(
        f"models: {{theirs: {format_node(project)}, tuned: {{init: theirs, data: clean}}}}", recipe="auto"
    )
    training = next(job.training for name, job in plan.train.items() if name.startswith("tuned/"))
    assert (training.optimizer, training.learning_rate, training.copying) == ("adam", 4e-4, 0)


@pytest.mark.parametrize(
    ("node", "message"),
    [
        ("{path: DATA/checkpoint_best.pt}", "theirs.sentencepiece: a fairseq checkpoint needs"),
        ("{path: DATA/absent.pt, sentencepiece: DATA/spm.model}", "theirs.path: there is no file"),
        ("{path: DATA/spm.model, sentencepiece: DATA/spm.model}", "models.theirs: .* is not a fairseq checkpoint"),
        ("{path: DATA/checkpoint_best.pt, sentencepiece: DATA/spm.model}", "does not record its languages"),
        ("{sentencepiece: DATA/spm.model}", "sentencepiece requires `path`"),
    ],
)
def test_plan_refuses_bad_node(project, node, message):
    with pytest.raises(LowmtError, match=message):
        build_plan(f"models: {{theirs: {node.replace('DATA', f'{project}/data')}}}")
