"""The workflow at the papers' scale. Usage: scale.py $DATA [pairs | datastore | languages | paper | nllb ...]"""

import json
import re
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from harness import Project, get_indic_paths, read_lines, run_benchmarks, write_numbered_corpus, write_rows

PAIR_COUNT = 13_000_000
DATASTORE_PAIR_COUNT = 42_000
DEV_LINE_COUNT = 200
LANGUAGE_COUNT = 50
NLLB_BATCH_TOKENS = 256
NO_SCORERS = {name: {"filters": ["rules"]} for name in ("clean", "mono_clean")}


def build_large_project(data_directory: Path, row_count: int, directory: Path, **config: Any) -> Project:
    dev = zip(
        *(read_lines(path)[:DEV_LINE_COUNT] for path in get_indic_paths(data_directory, "dev", "kha").values()),
        strict=True,
    )
    write_rows(directory / "dev.tsv", dev)
    sources = {
        "train": {"en-kha": write_numbered_corpus(data_directory, row_count, directory)},
        "dev": {"en-kha": "dev.tsv"},
    }
    return Project(
        directory, {"recipe": "baseline", "directions": ["en-kha"], "data": sources, "corpora": NO_SCORERS} | config
    )


def benchmark_pairs(data_directory: Path, directory: Path) -> None:
    settings = {"directions": ["en-kha", "kha-en"], "size": "paper", "models": {"baseline": {"updates": 1}}}
    project = build_large_project(data_directory, PAIR_COUNT, directory, **settings)
    print(f"{PAIR_COUNT:,} pairs, read and cleaned: {project.run('data')}")
    print(f"… from there to a model of one update: {project.run('models')}")
    print(f"… {read_training_summary(directory, 'baseline')}")


def benchmark_datastore(data_directory: Path, directory: Path) -> None:
    knn = {"model": "baseline", "knn": {"corpus": "clean", "k": 32, "weight": 0.3, "temperature": 10}}
    project = build_large_project(
        data_directory,
        DATASTORE_PAIR_COUNT,
        directory,
        size="small",
        models={"baseline": {"updates": 100}},
        systems={"knn": knn},
    )
    project.run("models")
    datastore_path = "results/datastores/baseline.clean/en-kha"
    measurement = project.run(f"{datastore_path}/index.faiss")
    key_count = json.loads((directory / datastore_path / "datastore.json").read_text())["keys"]
    gigabytes = (directory / datastore_path / "index.faiss").stat().st_size / 1e9
    print(f"A datastore of {key_count:,} keys, {gigabytes:.2f} GB: {measurement}")
    print(f"… serving {DEV_LINE_COUNT} lines: {project.run('results/translations/knn/en-kha/dev.txt')}")


def benchmark_languages(data_directory: Path, directory: Path) -> None:
    codes = [f"x{number}" for number in range(LANGUAGE_COUNT)]
    sources: dict[str, Any] = {"mono": dict.fromkeys(codes, get_indic_paths(data_directory, "train", "kha")["kha"])}
    for name in ("train", "dev"):
        english_path, khasi_path = get_indic_paths(data_directory, name, "kha").values()
        sources[name] = {f"en-{code}": {"en": english_path, code: khasi_path} for code in codes}
    directions = [direction for code in codes for direction in (f"en-{code}", f"{code}-en")]
    project = Project(directory, {"recipe": "indic", "directions": directions, "data": sources})
    measurement = project.run("-n")
    job_count = re.findall(r"total +(\d+)", project.log_path.read_text())[-1]
    print(f"The first dry run of `indic` on {LANGUAGE_COUNT} languages, {int(job_count):,} jobs: {measurement}")


def benchmark_paper(data_directory: Path, directory: Path) -> None:
    """Run one update with `accumulate: 1`. HW-TSC's 8 takes eight times as long, in the same memory."""
    for recipe, model in {"indic": "baseline", "spain": "one_to_many"}.items():
        project = Project(
            directory / recipe, YAML(typ="safe").load(data_directory / f"{recipe}.yaml") | {"size": "paper"}
        )
        (project.directory / recipe).symlink_to(data_directory / recipe)
        print(f"The first dry run of `{recipe}` at size `paper`: {project.run('-n')}")
        project.config |= {"corpora": NO_SCORERS, "models": {model: {"updates": 1, "accumulate": 1}}}
        print(f"… a model of one update: {project.run(f'results/models/{model}/shared/model.json')}")
        print(f"… {read_training_summary(project.directory, model)}")


def benchmark_nllb(data_directory: Path, directory: Path) -> None:
    """Import, update and export a random model of NLLB-600M's dimensions."""
    for split, row_count in {"train": 1000, "dev": 2}.items():
        sides = map(read_lines, get_indic_paths(data_directory, split, "kha").values())
        write_rows(directory / f"{split}.tsv", list(zip(*sides, strict=True))[:row_count])
    sources = {split: {"en-kha": f"{split}.tsv"} for split in ("train", "dev")}
    project = Project(
        directory, {"recipe": "baseline", "directions": ["en-kha"], "data": sources, "corpora": NO_SCORERS}
    )
    project.run("results/corpora/clean/en-kha/text.tsv")
    project.run_peer("random_nllb", directory / "nllb")
    node = {"pretrained": "nllb", "languages": {"kha": "lus_Latn"}, "data": "clean", "beam": 1}
    node |= {"updates": 1, "batch_tokens": NLLB_BATCH_TOKENS}
    project.config |= {"models": {"baseline": None, "nllb": node}, "final": "nllb"}
    print(f"Importing a model of NLLB-600M's dimensions: {project.run('results/pretrained/nllb/model.json')}")
    print(f"… a model of one update: {project.run('results/models/nllb/shared/model.json')}")
    print(f"… {read_training_summary(directory, 'nllb')}")
    measurement = project.run("results/export/en-kha/export.json")
    gigabytes = {path.name: round(path.stat().st_size / 1e9, 2) for path in project.results.glob("export/*/model.*")}
    print(f"… translating dev, and the export: {measurement}. Its files, in GB: {gigabytes}")


def read_training_summary(directory: Path, model: str) -> str:
    return " ".join(
        re.findall(r"INFO ((?:Training|1/1) .*)", (directory / f"logs/train/{model}/shared.log").read_text())
    )


if __name__ == "__main__":
    run_benchmarks(benchmark_pairs, benchmark_datastore, benchmark_languages, benchmark_paper, benchmark_nllb)
