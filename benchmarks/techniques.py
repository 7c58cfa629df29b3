"""An ablation of `auto`'s techniques on a short training. Usage: techniques.py $DATA [khasi | manipuri]"""

from pathlib import Path
from typing import Any

from harness import Project, build_indic_config, run_benchmarks
from lowmt.planning.auto.nodes import LENGTH_PRESETS, LENGTH_TUNED, TUNED_SEARCH

UPDATES = 500
# Each model has these changes, and all those above it.
ABLATION_STEPS: dict[str, dict[str, Any]] = {
    "vocabulary": {"vocabulary": "larger"},
    "rate": {"learning_rate": 0.01, "embedding_boost": 1.8, "small_init": True},
    "dropout_ramp": {"dropout_ramp": 4},
    "guidance": {"guidance": 1},
}


def benchmark_khasi(data_directory: Path, directory: Path) -> None:
    _run_ablation(directory, build_indic_config(data_directory, "kha") | {"directions": ["en-kha"]})


def benchmark_manipuri(data_directory: Path, directory: Path) -> None:
    _run_ablation(directory, build_indic_config(data_directory, "mni") | {"directions": ["mni-en"]})


def _run_ablation(directory: Path, config: dict[str, Any]) -> None:
    models = {"baseline": {"updates": UPDATES, "validate_every": UPDATES}}
    for name, changes in ABLATION_STEPS.items():
        models[name] = {"like": [*models][-1], **changes}
    config |= {"recipe": "baseline", "size": "tiny", "hardware": {"cores": 1}, "models": models}
    config["corpora"] = {"clean": {"filters": ["rules"]}}
    config["vocabularies"] = {"larger": {"from": "clean", "size": 4000}}
    searches = {
        name: TUNED_SEARCH | keys | {"tune_length": False} for name, keys in LENGTH_PRESETS[LENGTH_TUNED].items()
    }
    searches[LENGTH_TUNED] = TUNED_SEARCH
    config["systems"] = {name: {"model": [*models][-1]} | search for name, search in searches.items()}
    project = Project(directory, config)
    project.run("results/scores.tsv")
    for system, direction, _, bleu, chrf, *_ in project.read_rows("scores.tsv")[1:]:
        print(direction, system, f"{bleu} BLEU", f"{chrf} chrF++", sep="\t")


if __name__ == "__main__":
    run_benchmarks(benchmark_khasi, benchmark_manipuri)
