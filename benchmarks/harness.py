"""Run lowmt as a subprocess, measure it, and read its results."""

import gzip
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import psutil

from lowmt.environments.locations import get_environment_python
from lowmt.places import ROOT
from lowmt.planning.plan import Plan
from lowmt.planning.run import SAVED_PLAN

BIN = Path(sys.executable).parent
POLL_INTERVAL_SECONDS = 0.25

type Benchmark = Callable[[Path, Path], None]  # takes the data directory and an empty working directory


class Measurement(NamedTuple):
    seconds: float
    peak_gigabytes: float  # resident, summed over the process tree

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.peak_gigabytes:.2f} GB"


def run_benchmarks(*benchmarks: Benchmark) -> None:
    """Run those of `benchmarks` that the arguments `$DATA [NAME ...]` select. NAME omits the prefix `benchmark_`."""
    benchmarks_by_name = {benchmark.__name__.removeprefix("benchmark_"): benchmark for benchmark in benchmarks}
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= benchmarks_by_name.keys():
        sys.exit(f"Usage: {sys.argv[0]} DATA_DIRECTORY [{' | '.join(benchmarks_by_name)} ...]")
    data_directory, *names = sys.argv[1:]
    for name in names or benchmarks_by_name:
        with TemporaryDirectory() as directory:
            benchmarks_by_name[name](Path(data_directory).absolute(), Path(directory))


def read_lines(path: Path) -> list[str]:
    """Return the lines of a plain or gzipped file, with whitespace collapsed."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8", newline="\n") as file:
        return [" ".join(line.split()) for line in file]


def write_rows(path: Path, rows: Iterable[Sequence[str]]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines("\t".join(row) + "\n" for row in rows)


def get_indic_paths(data_directory: Path, split: str, language: str) -> dict[str, Path]:
    """Return the English and the `language` file of `split`, which is `train` or `dev`."""
    return {side: data_directory / f"indic/{split}.en-{language}.{side}.gz" for side in ("en", language)}


def build_indic_config(data_directory: Path, language: str) -> dict[str, Any]:
    key = f"en-{language}"
    sources = {split: {key: get_indic_paths(data_directory, split, language)} for split in ("train", "dev")}
    return {"directions": [key, f"{language}-en"], "data": sources}


def write_numbered_corpus(data_directory: Path, row_count: int, output_directory: Path) -> dict[str, Path]:
    """Write `row_count` English-Khasi pairs: real sentences with a numeric suffix, some of them duplicates."""
    for side, path in get_indic_paths(data_directory, "train", "kha").items():
        texts, numbers = read_lines(path), (row // 2 if row % 10 == 0 else row for row in range(row_count))
        rows = ([f"{texts[number % len(texts)]} {number}"] for number in numbers)
        write_rows(output_directory / f"train.{side}", rows)
    return {side: output_directory / f"train.{side}" for side in ("en", "kha")}


def measure_command(command: Sequence[str | Path], log_path: Path) -> Measurement:
    """Run `command` with its output in `log_path`. If it fails, exit with the end of that output."""
    start_time, peak_bytes = time.monotonic(), 0
    with log_path.open("w") as file, psutil.Popen(command, stdout=file, stderr=file) as process:
        while process.returncode is None:
            with suppress(psutil.Error):
                process_tree = [process, *process.children(recursive=True)]
                peak_bytes = max(peak_bytes, sum(member.memory_info().rss for member in process_tree))
            with suppress(psutil.TimeoutExpired, subprocess.TimeoutExpired):
                process.wait(POLL_INTERVAL_SECONDS)
    if process.returncode:
        sys.exit(log_path.read_text()[-3000:])
    return Measurement(time.monotonic() - start_time, peak_bytes / 1e9)


class Project:
    """A config and its run directory. `log_path` has the output of the latest command."""

    def __init__(self, directory: Path, config: dict[str, Any]) -> None:
        directory.mkdir(exist_ok=True)
        self.directory, self.config = directory, config
        self.results, self.log_path = directory / "results", directory / "command.log"

    def run(self, *arguments: str) -> Measurement:
        (config_path := self.directory / "config.json").write_text(json.dumps(self.config, default=str))
        return measure_command([BIN / "lowmt", "run", config_path, "-d", self.directory, *arguments], self.log_path)

    def run_peer(self, script_name: str, *arguments: str | Path, extra_libraries: Sequence[Path] = ()) -> Measurement:
        """Run a script of peers/ in the training environment."""
        script_path = ROOT / f"benchmarks/peers/{script_name}.py"
        return self.run_python(script_path, *arguments, extra_libraries=extra_libraries)

    def run_python(self, *arguments: str | Path, extra_libraries: Sequence[Path] = ()) -> Measurement:
        """Run the training environment's Python with `arguments`."""
        python = get_environment_python("nmt-cuda" if self.load_plan().device == "cuda" else "nmt")
        search_path = f"{python.parent}{os.pathsep}{os.environ['PATH']}"  # for the environment's C compiler
        module_path = os.pathsep.join(map(str, [ROOT / "workflow_scripts", *extra_libraries]))
        command = ["env", f"PYTHONPATH={module_path}", f"PATH={search_path}", python]
        return measure_command([*command, *arguments], self.log_path)

    def load_plan(self) -> Plan:
        return Plan.model_validate_json((self.directory / SAVED_PLAN).read_bytes())

    def read_rows(self, result_path: str) -> list[list[str]]:
        """Return the rows of a TSV file, given its path relative to results/."""
        return [line.split("\t") for line in (self.results / result_path).read_text(encoding="utf-8").split("\n")[:-1]]

    def read_rejection_reasons(self, corpus_id: str) -> dict[tuple[str, int], str]:
        """Return the reason for each dropped row of `corpus_id`, by file name and row number."""
        rows = self.read_rows(f"corpora/{corpus_id}/rejected.tsv")
        return {(Path(path).name, int(row_number)): reason for reason, path, row_number, *_ in rows}
