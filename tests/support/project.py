"""Plan and clean a small project in this process, which is much faster than through Snakemake."""

import re
from pathlib import Path

from ruamel.yaml import YAML

from lowmt.filters.dev_split import hold_out_dev_set
from lowmt.filters.misalignment.comparison import check_side_orders
from lowmt.filters.pipeline import filter_corpus
from lowmt.filters.screening import read_and_screen_corpus
from lowmt.planning.planner import make_plan
from toy import format_tsv, generate_rows, read_rows

HARDWARE = {"device": "cpu", "cores": 2, "gflops": 200}


def write_rows(name, rows):
    Path(name).write_bytes(format_tsv(rows).encode())
    return name


def build_plan(text="", may_fetch=False, cores=None, profile=None, **keys):
    """Return the plan of a small project, with `keys` and the YAML `text` added to its config."""
    if not Path("train.tsv").exists():
        write_rows("train.tsv", generate_rows(["en", "xx"], 1200))
    config = {
        "recipe": "baseline",
        "directions": ["en-xx", "xx-en"],
        "data": {"train": {"en-xx": "train.tsv"}},
        "hardware": HARDWARE,
    }
    if re.search("^recipe:", text, re.MULTILINE):
        del config["recipe"]
    YAML().dump(config | keys, Path("my.yaml"))
    with Path("my.yaml").open("a") as file:
        file.write(text)
    plan, state = make_plan([Path("my.yaml").absolute()], {}, cores=cores, profile=profile, may_fetch=may_fetch)
    state.save()
    return plan


def clean(data, filters=("rules",), **node):
    """Run the data stage, without scorers."""
    corpora = {name: {"filters": list(filters), **node} for name in ("clean", "mono_clean")}
    plan = build_plan(may_fetch=True, data=data, directions=list(data["train"]), corpora=corpora)
    for name, job in plan.read.items():
        read_and_screen_corpus(job.sources, make_corpus_directory(name), is_evaluation_set=job.is_evaluation_set)
    for name, job in plan.hold_out.items():
        hold_out_dev_set(
            job.train, job.test_sets, job.pivot_language, job.fraction, make_corpus_directory(name), job.memories
        )
    for name, job in plan.filter.items():
        check_side_orders(job.compared_corpora, job.unchecked_origins)
        filter_corpus(
            job.parents, job.rules, job.thresholds, job.protected_sets, make_corpus_directory(name), job.memories
        )
    return plan


def make_corpus_directory(corpus):
    directory = Path("results/corpora", corpus)
    directory.mkdir(parents=True, exist_ok=True)
    return directory


def read_corpus_rows(corpus):
    return read_rows(make_corpus_directory(corpus) / "text.tsv")


def read_rejected_rows(corpus):
    return read_rows(make_corpus_directory(corpus) / "rejected.tsv")
