"""The plan of a system with `tune_length`."""

from pathlib import Path

import pytest

from lowmt.errors import LowmtError
from project import build_plan, write_rows
from toy import generate_rows

DECODING_PATH = Path("results/tuning/mine/en-xx/decoding.json")


def build_tuned_plan(keys="", text=""):
    write_rows("test.tsv", generate_rows(["en", "xx"], 20, seed=1))
    data = {"train": {"en-xx": "train.tsv"}, "test": {"en-xx": "test.tsv"}}
    return build_plan(f"systems: {{mine: {{model: baseline, tune_length: true, {keys}}}}}\n{text}", data=data)


def test_tune_length_searches_dev_once_and_precedes_other_sets_and_export():
    plan = build_tuned_plan(text="final: mine")
    search, tuning = plan.translate["mine/en-xx/dev"], plan.tune_length["mine/en-xx"]
    assert (search.system.decoding.beam_patience, search.candidates) == (2, tuning.candidates)
    assert plan.merge["mine/en-xx/dev"].inputs == [DECODING_PATH.with_name("dev.txt")]
    assert not any("corpora" in path.parts for path in search.inputs)
    assert DECODING_PATH in {*plan.translate["mine/en-xx/test"].inputs} & {*plan.export["en-xx"].inputs}


def test_tune_length_keeps_keys_that_the_system_sets():
    candidates = build_tuned_plan("length_penalty: 0.7, beam: 6").tune_length["mine/en-xx"].candidates
    settings = [(candidate.beam, candidate.length_penalty, candidate.beam_patience) for candidate in candidates]
    assert settings == [(6, 0.7, 1), (6, 0.7, 2)]


@pytest.mark.parametrize("keys", ["beam: 1", "length_penalty: 0", "length_penalty: 1, beam_patience: 3"])
def test_tune_length_is_skipped_without_alternatives(keys):
    assert build_tuned_plan(keys).tune_length == {}


@pytest.mark.parametrize(("keys", "expected_path"), [("", DECODING_PATH), ("beam: 1", None)])
def test_synthetic_corpus_uses_tuned_length_unless_it_sets_search_keys(keys, expected_path):
    corpus = f"{{from: clean, translate: forward, with: mine, directions: en-xx, {keys}}}"
    plan = build_tuned_plan(text=f"corpora: {{forward: {corpus}}}")
    assert plan.translate["forward.raw/en-xx/mine"].system.tuned_decoding_path == expected_path


def test_tune_length_without_model_is_rejected():
    with pytest.raises(LowmtError, match=r"systems\.mine\.tune_length: only a system with a `model`"):
        build_plan("systems: {mine: {engine: copy, tune_length: true}}")
