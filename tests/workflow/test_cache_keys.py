"""Golden tests of what decides a cached result.

A failure means that users' stored results would be computed again. If that is intended, raise the job's `revision`,
run this file with `LOWMT_UPDATE_GOLDEN=1`, and review the diff.
"""

import json
import os
from pathlib import Path

import pytest

from lowmt.config import settings
from lowmt.config.settings import Training
from lowmt.workflow.cache import compute_fingerprint
from lowmt.workflow.jobs.base import Job, serialize_key
from project import build_plan, write_rows
from toy import generate_rows

RECIPE = """
corpora:
  clean: {filters: [rules, {language: {keep: 0.9}}]}
  back: {from: mono, translate: back, with: baseline, directions: en-xx, sample: 50, tag: true}
models:
  baseline: {updates: 100, warmup: 10, validate_every: 20, dropout: 0.2}
  tuned: {like: baseline, init: baseline, data: {clean: 1, back: 2}, directions: en-xx, average: 2}
systems:
  knn: {model: tuned, beam: 2, knn: {corpus: clean, k: [4, 8]}}
  corrected: {correct: knn}
  rescored: {model: baseline, tune_length: true, length_penalty: 1.2}
final: [baseline, corrected]
"""
JOB_NAMES = {
    "read": "train/en-xx",
    "hold_out": "dev/en-xx",
    "fit": "language/en-xx",
    "score": "language/en-xx/train",
    "filter": "clean/en-xx",
    "learn_vocabulary": "joint",
    "encode": "joint/clean/en-xx",
    "train": "tuned/shared",
    "build_datastore": "tuned.clean/en-xx",
    "tune_knn": "knn/en-xx",
    "extract": "back.raw/en-xx",
    "translate": "knn/en-xx/dev",
    "tune_length": "rescored/en-xx",
    "merge": "knn/en-xx/dev",
    "synthesise": "back.raw/en-xx",
    "learn_corrections": "corrected/en-xx",
    "correct": "corrected/en-xx/dev",
    "select": "final/en-xx/dev",
    "evaluate": "final/en-xx/dev",
    "compare": "en-xx/dev",
}
KEYED_SECTIONS = "ReadOptions Rules Threshold Subwords Architecture Training Noise Averaging Decoding KnnCandidates"


@pytest.fixture
def plan():
    write_rows("mono.xx", generate_rows(["xx"], 100, seed=1))
    return build_plan(RECIPE, size="tiny", data={"train": {"en-xx": "train.tsv"}, "mono": {"xx": "mono.xx"}})


def assert_matches_golden(name, actual):
    path = Path(__file__).with_name("golden") / f"{name}.json"
    if os.environ.get("LOWMT_UPDATE_GOLDEN"):
        path.write_text(json.dumps(actual, indent=1) + "\n")
    assert actual == json.loads(path.read_text())


def describe_job(job):
    digests = {path: f"digest of {path}" for path in job.inputs}
    return {
        "key": json.loads(serialize_key(job.cache_key)),
        "outputs": [*map(str, job.outputs)],
        "fingerprint": compute_fingerprint(job.cache_key, digests, [path.name for path in job.outputs]),
    }


def test_cache_keys_match_golden(plan):
    jobs = {operation: getattr(plan, operation)[name] for operation, name in JOB_NAMES.items()}
    assert_matches_golden("cache_keys", {operation: describe_job(job) for operation, job in jobs.items()})


def test_setting_defaults_match_golden():
    """A key omits defaults, so a changed default would reuse results that were computed with the old one."""
    assert_matches_golden("defaults", {name: getattr(settings, name)().model_dump() for name in KEYED_SECTIONS.split()})


def test_cache_key_ignores_class_name_and_new_setting_at_default(plan):
    class ExtendedTraining(Training):
        added_later: int = 0

    job = plan.train["tuned/shared"]
    renamed_class = type("RenamedJob", (type(job),), {"__module__": __name__})
    keys = [
        renamed_class(**dict(job) | {"training": ExtendedTraining(**dict(job.training), added_later=value)}).cache_key
        for value in (0, 1)
    ]
    assert [key == job.cache_key for key in keys] == [True, False]


def test_every_input_is_an_output_of_a_job_or_a_users_file(plan):
    fields = (value.values() if isinstance(value, dict) else [value] for _, value in plan)
    jobs = [job for values in fields for job in values if isinstance(job, Job)]
    outputs = [path for job in jobs for path in job.outputs]
    assert len(outputs) == len(set(outputs))
    assert {path.name for job in jobs for path in job.inputs if path not in outputs} == {"train.tsv", "mono.xx"}
