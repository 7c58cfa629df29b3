"""Compare training and translation on a GPU with stock fairseq in fp16. Usage: gpu.py $DATA [small | base]

`base` also compares translation. It writes results/bench-gpu.tsv, and fails if a training falls back to a slower path.
"""

import json
import statistics
import sys
from pathlib import Path

from sacrebleu import corpus_bleu

import speed
from harness import BIN, Project, measure_command, read_lines, run_benchmarks, write_rows
from lowmt.environments.gpus import list_visible_gpus
from lowmt.places import ROOT
from lowmt.planning.costs import estimate_update_seconds
from stock import StockFairseq, build_comparison_config

TABLE_PATH = ROOT / "results/bench-gpu.tsv"
TRAINING_GOALS, TRANSLATION_GOAL = {"small": 8, "base": 3}, 5  # times stock fairseq's speed
STOCK_UPDATES, STOCK_LEARNING_RATE, STOCK_GENERATION_TOKENS = 200, 0.0005, 16_000
MODEL_UPDATES, LINE_COUNT = 1200, 20_000
MAX_BLEU_LOSS = 1


def benchmark_small(data_directory: Path, directory: Path) -> None:
    _require_gpu()
    _compare_training(_build_project(data_directory, directory, "small"))


def benchmark_base(data_directory: Path, directory: Path) -> None:
    _require_gpu()
    project = _build_project(data_directory, directory, "base")
    _compare_translation(project, _compare_training(project))


def _build_project(data_directory: Path, directory: Path, size: str) -> Project:
    config = build_comparison_config(data_directory, directory, LINE_COUNT) | {"recipe": "baseline", "size": size}
    config["corpora"] = {"clean": {"filters": ["rules"], "leakage": "keep"}}
    config["models"] = {"baseline": {"updates": MODEL_UPDATES, "validate_every": MODEL_UPDATES, "dropout": 0.1}}
    project = Project(directory, config)
    project.run("results/export/mni-en", "results/sources/mni-en/long.txt", "--resources", "gpu=1")
    return project


def _compare_training(project: Project) -> StockFairseq:
    """Compare the steady throughput on one GPU, with the same model, batch size and dropout."""
    plan, size = project.load_plan(), project.config["size"]
    job, stock = plan.train["baseline/shared"], StockFairseq(project)
    stock.train("throughput", STOCK_UPDATES, job.training.batch_tokens, STOCK_LEARNING_RATE, job.training.dropout)
    stock_throughput = statistics.median(stock.read_throughput_reports())  # some reports include an epoch's start
    (project.directory / "specification.json").write_text(job.build_specification().model_dump_json())
    project.run_peer("training_throughput", project.directory, plan.device)
    lines = read_lines(project.log_path)
    speed.failures += [f"train_{size}: {line}" for line in lines if "Training continues without" in line]
    results = json.loads(next(line for line in lines if line.startswith('{"plain"')))
    dimensions = plan.model_dimensions[job.model_directory]
    planned_seconds = estimate_update_seconds(dimensions, job.training, plan.gflops, plan.device)
    print(f"The plan expects {1000 * planned_seconds:.1f} ms an update with validation, at {plan.gflops:,.0f} GFLOP/s.")
    for mode, result in results.items():
        remark = f"{1000 / result['updates']:.1f} ms an update, {result['start_seconds']:.0f} s for the first"
        remark += f"; the goal is {TRAINING_GOALS[size]}" if mode == "compiled" else ""
        speed.record_result(f"train_{size}_{mode}", result["tokens"], stock_throughput, "tokens/s", remark)
    return stock


def _compare_translation(project: Project, stock: StockFairseq) -> None:
    """Compare whole commands with the same weights, and then their times less those for the short dev set."""
    checkpoint_path, seconds = stock.get_model_path("baseline"), {}
    command = [BIN / "lowmt", "translate", project.results / "export/mni-en", "--device", project.load_plan().device]
    source_path, output_path = project.directory / "source.txt", project.directory / "output.txt"
    for split, corpus in {"valid": "dev", "test": "long"}.items():
        references, sources = zip(*project.read_rows(f"corpora/{corpus}/en-mni/text.tsv"), strict=True)
        write_rows(source_path, zip(sources))
        measurement = measure_command([*command, source_path, "-o", output_path], project.log_path)
        stock_measurement, stock_output = stock.generate(checkpoint_path, STOCK_GENERATION_TOKENS, split)
        seconds[corpus] = measurement.seconds, stock_measurement.seconds
    bleu, stock_bleu = (
        corpus_bleu(output, [references], force=True).score for output in (read_lines(output_path), stock_output)
    )
    quality = f"BLEU {bleu:.2f} against {stock_bleu:.2f}"
    speed.record_result("translate", *seconds["long"], "s", quality, passed=bleu >= stock_bleu - MAX_BLEU_LOSS)
    differences = (long - short for long, short in zip(seconds["long"], seconds["dev"], strict=True))
    speed.record_result("translate_without_startup", *differences, "s", f"the goal is {TRANSLATION_GOAL}")


def _require_gpu() -> None:
    if not (gpus := [gpu for gpu in list_visible_gpus() if not gpu.find_incompatibility()]):
        sys.exit("This host has no GPU that torch can use. `make bench` compares the same tools on a CPU.")
    print(gpus[0].name)


if __name__ == "__main__":
    run_benchmarks(benchmark_small, benchmark_base)
    speed.write_table_and_exit(TABLE_PATH)
