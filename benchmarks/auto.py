"""The recipe `auto` on the papers' languages. Usage: [BUDGET=2h] auto.py $DATA [khasi | indic | spain ...]

It prints each system's dev BLEU, also on the half of dev that no default was tuned on, and the overhead.
"""

import os
import resource
from collections.abc import Collection
from functools import reduce
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from sacrebleu import corpus_bleu

from harness import Project, build_indic_config, read_lines, run_benchmarks
from lowmt.config.merging import merge_trees
from lowmt.languages import reverse_direction, split_languages
from lowmt.planning.auto.nodes import TUNED_SEARCH
from lowmt.planning.auto.systems import KNN_NODE
from lowmt.planning.costs import TORCH_START_SECONDS
from lowmt.training.history import read_history
from lowmt.workflow.cache import RECORDS, SECONDS_FILE, load_cache_record

BUDGET = os.environ.get("BUDGET", "2h")
INDIC_LANGUAGES = ("as", "kha", "lus", "mni")
# The dev BLEU of the DLUT paper's final systems.
PAPER_BLEU = {"en-as": 12.82, "en-kha": 18.78, "en-lus": 29.39, "en-mni": 28.99}
PAPER_BLEU |= {"as-en": 19.69, "kha-en": 13.82, "lus-en": 31.27, "mni-en": 39.02}


def benchmark_khasi(data_directory: Path, directory: Path) -> None:
    _run_auto(directory, build_indic_config(data_directory, "kha"))


def benchmark_manipuri(data_directory: Path, directory: Path) -> None:
    """Run `auto`, then score its models again with dev sentences left in the datastore."""
    project = _run_auto(directory, build_indic_config(data_directory, "mni"))
    corpus = {"like": "clean", "leakage": "keep"}
    systems = {"leaky_knn": {"model": "baseline", "knn": KNN_NODE | {"corpus": "leaky"}} | TUNED_SEARCH}
    leaky_project = Project(directory, project.config | {"corpora": {"leaky": corpus}, "systems": systems})
    print(f"With leaks in the datastore: {leaky_project.run()} more")
    _print_scores(leaky_project, [*systems, "final"])


def benchmark_manipuri_with_leaks(data_directory: Path, directory: Path) -> None:
    """Run `auto` with dev sentences left in the training corpus, as they may be in the paper."""
    _run_auto(directory, build_indic_config(data_directory, "mni") | {"corpora": {"clean": {"leakage": "keep"}}})


def benchmark_indic(data_directory: Path, directory: Path) -> None:
    """Run all eight directions under the paper's protocol, which leaves dev sentences in the training corpus."""
    project = _run_auto(
        directory, _build_all_pairs_config(data_directory) | {"corpora": {"clean": {"leakage": "keep"}}}
    )
    for system, direction, _, bleu, *_ in project.read_rows("scores.tsv")[1:]:
        if system == "final":
            print(direction, f"{bleu} BLEU", f"{PAPER_BLEU[direction]} in the paper", sep="\t")


def benchmark_indic_clean(data_directory: Path, directory: Path) -> None:
    _run_auto(directory, _build_all_pairs_config(data_directory))


def benchmark_spain(data_directory: Path, directory: Path) -> None:
    (directory / "spain").symlink_to(data_directory / "spain")
    _run_auto(directory, YAML(typ="safe").load(data_directory / "spain.yaml"))


def _build_all_pairs_config(data_directory: Path) -> dict[str, Any]:
    configs = [build_indic_config(data_directory, language) for language in INDIC_LANGUAGES]
    return reduce(merge_trees, configs) | {"directions": [*PAPER_BLEU]}


def _run_auto(directory: Path, config: dict[str, Any]) -> Project:
    project = Project(directory, config | {"recipe": "auto", "budget": BUDGET})
    initial_cpu_seconds = _get_child_cpu_seconds()
    seconds = project.run().seconds
    utilization = (_get_child_cpu_seconds() - initial_cpu_seconds) / seconds / (os.process_cpu_count() or 1)
    overhead = 1 - _compute_active_seconds(project) / seconds
    print(f"{seconds / 60:.1f} minutes, {overhead:.1%} overhead, {utilization:.0%} CPU utilization")
    _print_scores(project)
    return project


def _print_scores(project: Project, systems: Collection[str] = ()) -> None:
    for system, direction, _, bleu, chrf, *_ in project.read_rows("scores.tsv")[1:]:
        if systems and system not in systems:
            continue
        references = _read_dev_references(project, direction)
        translations = read_lines(project.results / "translations" / system / direction / "dev.txt")
        even_lines_bleu = corpus_bleu(translations[1::2], [references[1::2]], force=True).score
        print(direction, system, f"{bleu} BLEU", f"{even_lines_bleu:.2f} on even lines", f"{chrf} chrF++", sep="\t")


def _read_dev_references(project: Project, direction: str) -> list[str]:
    key = direction if (project.results / "corpora/dev" / direction).exists() else reverse_direction(direction)
    column = split_languages(key).index(split_languages(direction)[1])
    return [row[column] for row in project.read_rows(f"corpora/dev/{key}/text.tsv")]


def _get_child_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _compute_active_seconds(project: Project) -> float:
    """Return the wall time in which at least one job was computing, excluding imports and model loading."""
    intervals = []
    for entry in map(load_cache_record, (project.directory / RECORDS).glob("*.json")):
        if not (seconds_path := project.directory / entry.directory / SECONDS_FILE).exists():
            continue  # a killed job that the plan no longer has
        seconds, end = float(seconds_path.read_text()), seconds_path.stat().st_mtime
        if entry.operation == "train":
            seconds = read_history(project.directory / entry.result_path.parent)[-1].seconds
        elif any(path.name == "model.pt" for path in entry.input_digests) or entry.operation == "average":
            seconds = max(seconds - TORCH_START_SECONDS, 0)
        intervals.append((end - seconds, end))
    total_seconds = latest_end = 0.0
    for start, end in sorted(intervals):
        total_seconds, latest_end = total_seconds + max(end - max(start, latest_end), 0), max(latest_end, end)
    return total_seconds


if __name__ == "__main__":
    run_benchmarks(
        benchmark_khasi,
        benchmark_manipuri,
        benchmark_manipuri_with_leaks,
        benchmark_indic,
        benchmark_indic_clean,
        benchmark_spain,
    )
