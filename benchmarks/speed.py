"""Compare lowmt with the tools that users would run instead. Usage: speed.py $DATA [NAME ...]

It writes results/bench.tsv, and fails where our result is worse than the peer's.
"""

import json
import os
import random
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, median

import numpy as np
from sacrebleu import corpus_bleu

from fine_tuning import compare_quality, compare_with_transformers
from harness import (
    BIN,
    Project,
    build_indic_config,
    get_indic_paths,
    measure_command,
    read_lines,
    run_benchmarks,
    write_numbered_corpus,
    write_rows,
)
from lowmt.places import ROOT
from lowmt.planning.auto.nodes import LENGTH_PRESETS
from serving import measure_server
from stock import StockFairseq, build_comparison_config

TABLE_PATH = ROOT / "results/bench.tsv"
MAX_BLEU_LOSS, MIN_AGREEMENT = 0.2, 0.99
# The tuned learning rate and batch size of each side: see docs/benchmarks.md.
STOCK_TRAINING = {"updates": 1000, "batch_tokens": 1000, "learning_rate": 0.002}
OUR_TRAINING = {"updates": 165, "batch_tokens": 2000, "learning_rate": 0.006}
STOCK_GENERATION_TOKENS = 2000
THROUGHPUT_UPDATES, MODEL_UPDATES = 100, 600
LONG_SET_ROW_COUNT, RULES_PAIR_COUNT, LABSE_PAIR_COUNT = 5000, 1_000_000, 4000
LABSE_THRESHOLD = 0.7
ENGINE_UPDATES = 1036
ENGINE_RUN_COUNTS = {100: 5, 10_000: 1}  # by line count. A run of one second varies by a quarter
MAX_ENGINE_SLOWDOWNS = {"knn": 3, "ensemble": 2.5}  # of one model's time on CTranslate2
ONLY_RULES = {"clean": {"filters": ["rules"]}}

table_rows: list[str] = []
failures: list[str] = []


def record_result(
    name: str, lowmt_result: float, peer: float, unit: str, quality: str = "", *, passed: bool = True
) -> None:
    ratio = peer / lowmt_result if unit == "s" else lowmt_result / peer
    table_rows.append(f"{name}\t{lowmt_result:.1f}\t{peer:.1f}\t{unit}\t{ratio:.2f}")
    print(table_rows[-1], quality, sep="\t", flush=True)
    if not passed:
        failures.append(f"{name}: {quality}")


def record_bleu(name: str, seconds: Sequence[float], outputs: Sequence[list[str]], references: list[str]) -> None:
    lowmt_result, peer = (corpus_bleu(output, [references], force=True).score for output in outputs)
    record_result(
        name, *seconds, "s", f"BLEU {lowmt_result:.2f} against {peer:.2f}", passed=lowmt_result >= peer - MAX_BLEU_LOSS
    )


def record_decisions(name: str, seconds: Sequence[float], agreement: float) -> None:
    record_result(name, *seconds, "s", f"{agreement:.2%} the same decisions", passed=agreement >= MIN_AGREEMENT)


def write_table_and_exit(path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(["name\tours\tpeer\tunit\tratio", *table_rows, ""]))
    sys.exit("\n".join(failures) or None)


def benchmark_models(data_directory: Path, directory: Path) -> None:
    """Compare training, translation and kNN-MT, from Manipuri to English."""
    config = build_comparison_config(data_directory, directory, LONG_SET_ROW_COUNT)
    config |= {"size": "small", "corpora": ONLY_RULES}
    config["models"] = {
        "baseline": {"updates": MODEL_UPDATES},
        # With dropout, and without guided alignment, as in most of a long training.
        "throughput": {"data": "clean", "updates": THROUGHPUT_UPDATES, "validate_every": THROUGHPUT_UPDATES},
        "quick": {"like": "baseline", **OUR_TRAINING, "validate_every": OUR_TRAINING["updates"]},
    }
    config["sizes"] = {"small": {"vocabulary": {"size": 4000}}}
    config["systems"] = {
        "knn": {"model": "baseline", "knn": {"corpus": "clean", "k": 32, "weight": 0.3, "temperature": 10}}
    }
    project = Project(directory, config)
    project.run("results/models/baseline/shared/model.json", "results/sources/mni-en/long.txt")
    stock = StockFairseq(project)
    _compare_throughput(project, stock)
    _compare_time_to_quality(project, stock)
    _compare_translation(project, stock)
    _compare_knn(project)


def _compare_throughput(project: Project, stock: StockFairseq) -> None:
    project.run("results/models/throughput/shared/model.json")
    lowmt_result = float(re.findall(r"([\d,]+) tokens/s", project.log_path.read_text())[-1].replace(",", ""))
    training = project.load_plan().train["throughput/shared"].training
    stock.train(
        "throughput", training.updates, training.batch_tokens, STOCK_TRAINING["learning_rate"], training.dropout
    )
    record_result("train_throughput", lowmt_result, fmean(stock.read_throughput_reports()), "tokens/s")


def _compare_time_to_quality(project: Project, stock: StockFairseq) -> None:
    measurements = project.run("results/models/quick/shared/model.json"), stock.train("quick", **STOCK_TRAINING)
    lowmt_result, peer = map(
        stock.compute_dev_loss,
        [stock.get_model_path("quick"), stock.get_checkpoint_path("quick")],
    )
    quality = f"dev loss {lowmt_result:.3f} against {peer:.3f}"
    seconds = [measurement.seconds for measurement in measurements]
    record_result("train_time_to_quality", *seconds, "s", quality, passed=lowmt_result <= peer)


def _compare_translation(project: Project, stock: StockFairseq) -> None:
    result_path, references = "translations/baseline/mni-en/long.txt", _read_references(project, "long")
    seconds, lowmt_result = project.run(f"results/{result_path}").seconds, read_lines(project.results / result_path)
    measurement, peer_output = stock.generate(stock.get_model_path("baseline"), STOCK_GENERATION_TOKENS)
    record_bleu("translate", [seconds, measurement.seconds], [lowmt_result, peer_output], references)
    model, output = project.results / "models/baseline/shared", stock.directory / "plain.en"
    measurement = project.run_peer("plain_ctranslate2", model, stock.directory / "test.mni", output)
    record_bleu(
        "translate_ceiling",
        [seconds, measurement.seconds],
        [lowmt_result, stock.decode_pieces(read_lines(output))],
        references,
    )


def _compare_knn(project: Project) -> None:
    result_path = "translations/knn/mni-en/dev.txt"
    project.run("results/datastores/baseline.clean/mni-en/index.faiss", "results/sources/mni-en/dev.txt")
    project.run_peer("plain_knn", "build", project.directory)
    measurements = project.run(f"results/{result_path}"), project.run_peer("plain_knn", "translate", project.directory)
    outputs = [read_lines(project.results / result_path), read_lines(project.directory / "exact/0.txt")]
    record_bleu("knn", [measurement.seconds for measurement in measurements], outputs, _read_references(project, "dev"))


def _read_references(project: Project, corpus: str) -> list[str]:
    return [english for english, _ in project.read_rows(f"corpora/{corpus}/en-mni/text.tsv")]


def benchmark_engines(data_directory: Path, directory: Path) -> None:
    """Compare kNN-MT and an ensemble of two with one model, from Manipuri to English."""
    config = build_indic_config(data_directory, "mni") | {"directions": ["mni-en"], "size": "tiny"}
    config["models"] = {"baseline": {"updates": ENGINE_UPDATES}, "second": {"like": "baseline", "seed": 2}}
    config["systems"] = {
        "knn": {"model": "baseline", "knn": {"corpus": "clean", "k": 16, "weight": 0.3, "temperature": 10}},
        "ensemble": {"model": ["baseline", "second"]},
        **dict.fromkeys(LENGTH_PRESETS),  # deletes the systems that `auto` would add
    }
    config["systems"] |= {f"{name}_fp32": {"like": name, "engine": "torch"} for name in MAX_ENGINE_SLOWDOWNS}
    project, exports = Project(directory, config), {}
    project.run("results/scores.tsv")
    bleu = {system: float(score) for system, _, _, score, *_ in project.read_rows("scores.tsv")[1:]}
    for system in MAX_ENGINE_SLOWDOWNS:
        score, fp32_score = bleu[system], bleu[f"{system}_fp32"]
        record_result(f"{system}_int8", score, fp32_score, "BLEU", passed=score >= fp32_score - MAX_BLEU_LOSS)
    for system in ("baseline", *MAX_ENGINE_SLOWDOWNS):
        project.run("results/export/mni-en", "--config", f"final={system}")
        exports[system] = (project.results / "export/mni-en").copy(directory / system)
    compare_engines(exports, data_directory, directory)


def compare_engines(exports: dict[str, Path], data_directory: Path, directory: Path) -> None:
    """Time `lowmt translate` with each of `exports`, on Manipuri dev and then training sentences."""
    paths = (get_indic_paths(data_directory, split, "mni")["mni"] for split in ("dev", "train"))
    lines = list(dict.fromkeys(line for path in paths for line in read_lines(path)))
    for line_count, run_count in ENGINE_RUN_COUNTS.items():
        write_rows(source_path := directory / "source.txt", zip(lines[:line_count]))
        commands = {system: [BIN / "lowmt", "translate", export, source_path] for system, export in exports.items()}
        runs = [
            {system: measure_command(commands[system], directory / f"{system}.txt").seconds for system in exports}
            for _ in range(run_count)
        ]
        seconds = {system: median(run[system] for run in runs) for system in exports}
        for system, max_slowdown in MAX_ENGINE_SLOWDOWNS.items():
            slowdown = seconds[system] / seconds["baseline"]
            remark, name = f"{slowdown:.2f} times one model's time", f"{system}_{line_count}_lines"
            record_result(name, seconds[system], seconds["baseline"], "s", remark, passed=slowdown <= max_slowdown)


def benchmark_server(data_directory: Path, directory: Path) -> None:
    """Compare `lowmt serve` under concurrent clients with `lowmt translate` on a file, from Manipuri to English."""
    config = build_indic_config(data_directory, "mni") | {"directions": ["mni-en"], "size": "small"}
    config |= {"recipe": "baseline", "corpora": ONLY_RULES, "models": {"baseline": {"updates": MODEL_UPDATES}}}
    (project := Project(directory, config)).run("results/export/mni-en")
    source_path = get_indic_paths(data_directory, "train", "mni")["mni"]
    result = measure_server(project.results / "export/mni-en", source_path, directory)
    rates = result.server.sentences_per_second, result.command.sentences_per_second
    record_result("server", *rates, "sentences/s", str(result), passed=result.passed)


def benchmark_rules(data_directory: Path, directory: Path) -> None:
    train = write_numbered_corpus(data_directory, RULES_PAIR_COUNT, directory)
    dev = get_indic_paths(data_directory, "dev", "kha")
    sources = {"train": {"en-kha": train}, "dev": {"en-kha": dev}}
    project = Project(directory, {"directions": ["en-kha"], "data": sources, "corpora": ONLY_RULES})
    lowmt_result = project.run("results/corpora/clean/en-kha/text.tsv")
    filters = [
        {"LengthFilter": {"max_length": 80}},
        {"LengthFilter": {"unit": "character", "max_length": 2000}},
        {"LengthRatioFilter": {"unit": "character", "threshold": 3}},
        {"RegExpFilter": {"regexps": r"(?<!\S)(\S+)( \1){3}(?!\S)"}},
        {"SimilarityFilter": {"threshold": 1, "lowercase": True}},
    ]
    filtered_names, deduplicated_names = ([f"{stem}.{side}" for side in train] for stem in ("filtered", "deduplicated"))
    steps = [
        {
            "type": "filter",
            "parameters": {"inputs": [*map(str, train.values())], "outputs": filtered_names, "filters": filters},
        },
        {"type": "remove_duplicates", "parameters": {"inputs": filtered_names, "outputs": deduplicated_names}},
    ]
    common = {"output_directory": str(directory), "default_n_jobs": os.process_cpu_count()}
    (config_path := directory / "opusfilter.yaml").write_text(json.dumps({"common": common, "steps": steps}))
    opusfilter = [BIN / "uv", "tool", "run", "--python", sys.executable, "--from", "opusfilter==3.3.1", "python"]
    opusfilter.append(ROOT / "benchmarks/peers/stock_opusfilter.py")
    measure_command([*opusfilter, "--help"], project.log_path)  # installs it
    peer = measure_command([*opusfilter, config_path], project.log_path)
    peer_output = set(zip(*(read_lines(directory / name) for name in deduplicated_names), strict=True))
    differing = peer_output.symmetric_difference(map(tuple, project.read_rows("corpora/clean/en-kha/text.tsv")))
    record_decisions("filter", [lowmt_result.seconds, peer.seconds], 1 - len(differing) / RULES_PAIR_COUNT)


def benchmark_pretrained(data_directory: Path, directory: Path) -> None:
    """Compare fine-tuning with `Seq2SeqTrainer`, and translation with `generate`."""
    comparison, pairs = compare_with_transformers(directory)
    lowmt_loss, peer_loss = comparison.dev_losses
    quality = f"dev loss {lowmt_loss:.3f} against {peer_loss:.3f}"
    record_result(
        "fine_tune_time_to_quality", *comparison.training_seconds, "s", quality, passed=lowmt_loss <= peer_loss
    )
    quality, passed = compare_quality(comparison.translations, pairs, MAX_BLEU_LOSS)
    record_result("translate_pretrained", *comparison.translation_seconds, "s", quality, passed=passed)


def benchmark_labse(data_directory: Path, directory: Path) -> None:
    """Compare LaBSE scoring. lowmt's time includes calibration, which scores nearly as many pairs again."""
    pairs = {
        stem: list(
            zip(*(read_lines(data_directory / f"spain/{stem}.es-ast.{side}.gz") for side in ("es", "ast")), strict=True)
        )
        for stem in ("software", "wiki-clean", "crawled-noisy")
    }
    write_rows(directory / "train.tsv", random.Random(0).sample(sum(pairs.values(), []), LABSE_PAIR_COUNT))  # noqa: RUF017
    sources = {"train": {"es-ast": "train.tsv"}}
    project = Project(directory, {"directions": ["es-ast"], "data": sources, "shards": 1})
    project.config["corpora"] = {"clean": {"filters": [{"labse": LABSE_THRESHOLD}]}}
    project.run("results/corpora/train/es-ast/text.tsv")
    score_paths = [directory / "results/filters/labse/es-ast/train/0.npy", directory / "plain.npy"]
    lowmt_result = project.run(str(score_paths[0].relative_to(directory)))
    peer = project.run_peer("plain_labse", directory / "train.tsv", score_paths[1])
    agreement = np.equal(*(np.load(path) < LABSE_THRESHOLD for path in score_paths)).mean()
    record_decisions("labse", [lowmt_result.seconds, peer.seconds], agreement)


if __name__ == "__main__":
    run_benchmarks(
        benchmark_models, benchmark_engines, benchmark_server, benchmark_pretrained, benchmark_rules, benchmark_labse
    )
    write_table_and_exit(TABLE_PATH)
