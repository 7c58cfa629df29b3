"""Time each stage of a run, and `lowmt translate`, on a small input and on one ten times as large.

Usage: features.py $DATA [readers | stages | apertium ...]
"""

import csv
import json
from functools import partial
from pathlib import Path
from xml.sax.saxutils import escape

import openpyxl
import polars as pl
import polib

from documents import build_documents
from harness import (
    BIN,
    Measurement,
    Project,
    get_indic_paths,
    measure_command,
    read_lines,
    run_benchmarks,
    write_rows,
)
from input_sizes import HEADER, SET_FRACTION, Pairs, Timings, compare_sizes

DEV_FRACTION, DOCUMENT_FRACTION = 0.01, 0.02
APERTIUM_LINE_COUNT = 60_000


def benchmark_readers(data_directory: Path, directory: Path) -> None:
    compare_sizes(_measure_readers, data_directory, directory)


def benchmark_stages(data_directory: Path, directory: Path) -> None:
    compare_sizes(partial(_measure_stages, data_directory), data_directory, directory)


def _measure_readers(directory: Path, pairs: Pairs) -> Timings:
    _save_in_every_format(pairs, directory)
    sources = {"two text files": {side: f"../train.{side}" for side in HEADER}}
    sources |= {suffix: f"../pairs.{suffix}" for suffix in ("tsv", "csv", "xlsx", "jsonl", "parquet", "tmx", "po")}
    for name, source in sources.items():
        project = Project(directory / name, {"directions": ["en-kha"], "data": {"train": {"en-kha": source}}})
        yield f"reading {name}", project.run("results/corpora/train/en-kha/text.tsv")


def _save_in_every_format(pairs: Pairs, directory: Path) -> None:
    write_rows(directory / "pairs.tsv", [HEADER, *pairs])
    with (directory / "pairs.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([HEADER, *pairs])
    workbook = openpyxl.Workbook()
    for row in [HEADER, *pairs]:
        workbook.active.append(row)
    workbook.save(directory / "pairs.xlsx")
    write_rows(directory / "pairs.jsonl", ([json.dumps(dict(zip(HEADER, pair, strict=True)))] for pair in pairs))
    pl.DataFrame(pairs, HEADER, orient="row").write_parquet(directory / "pairs.parquet")
    unit_template = '<tu><tuv xml:lang="en"><seg>{}</seg></tuv><tuv xml:lang="kha"><seg>{}</seg></tuv></tu>\n'
    units = "".join(unit_template.format(*map(escape, pair)) for pair in pairs)
    (directory / "pairs.tmx").write_text(f'<tmx version="1.4"><body>{units}</body></tmx>', encoding="utf-8")
    catalog = polib.POFile()
    catalog.metadata = {"Language": "kha", "Content-Type": "text/plain; charset=UTF-8"}
    catalog.extend(polib.POEntry(msgid=english, msgstr=khasi) for english, khasi in pairs)
    catalog.save(str(directory / "pairs.po"))


def _measure_stages(data_directory: Path, directory: Path, pairs: Pairs) -> Timings:
    """Yield each stage's measurement. A target's inputs are built before it is timed."""
    dev_pairs = [*zip(*map(read_lines, get_indic_paths(data_directory, "dev", "kha").values()), strict=True)]
    write_rows(directory / "dev.tsv", [HEADER, *dev_pairs[: round(DEV_FRACTION * len(pairs))]])
    write_rows(directory / "new.tsv", [HEADER, *pairs[: round(SET_FRACTION * len(pairs))]])
    sources = {"train": {"en-kha": {side: f"train.{side}" for side in HEADER}}, "mono": {"kha": "train.kha"}}
    sources |= {"dev": {"en-kha": "dev.tsv"}, "sets": {"new": {"en-kha": "new.tsv"}}}
    config = {"recipe": "baseline", "directions": ["en-kha"], "data": sources, "size": "tiny"}
    config["corpora"] = {"mono_clean": {"filters": ["language", "perplexity"]}}
    config["models"] = {"baseline": {"updates": 300}, "second": {"init": "baseline", "data": "clean", "updates": 5}}
    config["systems"] = {
        "both": {"model": ["baseline", "second"]},
        "knn": {"model": "baseline", "knn": {"corpus": "clean"}},
        "tuned": {"model": "baseline", "tune_length": True},
    }
    project = Project(directory, config)

    def build_results(*results: str) -> Measurement:
        return project.run(*(f"results/{result}" for result in results))

    build_results(*(f"corpora/{name}/text.tsv" for name in ("train/en-kha", "dev/en-kha", "mono/kha")))
    yield "start-up, with one small job", build_results("plan.yaml")
    yield "the dry run", project.run("-n")
    yield "fast_align, trained and applied", build_results("corpora/clean/en-kha/text.tsv")
    yield "language identification", build_results("filters/language/kha/mono/0.npy")
    yield "KenLM", build_results("filters/perplexity/kha/mono/0.npy")
    yield "the vocabulary", build_results("vocabularies/joint/spm.model")
    yield "encoding", build_results("encoded/joint/clean/en-kha/tokens.bin")
    build_results("models/second/shared/model.json", "sources/en-kha/new.txt")
    yield "a datastore", build_results("datastores/baseline.clean/en-kha/index.faiss")
    yield "translating a twentieth of it", build_results("translations/baseline/en-kha/new.txt")
    yield "the same with two models", build_results("translations/both/en-kha/new.txt")
    yield "scoring that", build_results("metrics/baseline/en-kha/new.json")
    build_results("sources/en-kha/dev.txt")
    yield "tuning the length on a dev set of a hundredth", build_results("translations/tuned/en-kha/dev.txt")
    project.config |= {"systems": {}, "final": "baseline"}
    build_results("scores.tsv")
    yield "the report and the export", build_results("report.html", "export/en-kha/export.json")
    yield from _measure_translate_command(project, pairs)


def _measure_translate_command(project: Project, pairs: Pairs) -> Timings:
    """Translate a fiftieth of `pairs`. The memory has all the others, and the glossary phrases of a tenth of them."""
    line_count, directory = round(DOCUMENT_FRACTION * len(pairs)), project.directory
    lines, other_pairs = [source for source, _ in pairs[-line_count:]], pairs[:-line_count]
    write_rows(source_path := directory / "lines.txt", zip(lines))
    write_rows(directory / "memory.tsv", [HEADER, *other_pairs])
    terms = {" ".join(source.split()[:3]): " ".join(target.split()[:3]) for source, target in other_pairs[::10]}
    write_rows(directory / "glossary.tsv", [HEADER, *terms.items()])
    variants = {"plain lines": [source_path], "--json": [source_path, "--json"]}
    variants |= {f"--{name}": [source_path, f"--{name}", directory / f"{name}.tsv"] for name in ("memory", "glossary")}
    for format_name, content in build_documents(lines, "en").items():
        (path := directory / f"document.{format_name}").write_bytes(content)
        variants[format_name] = [path, "--format", format_name, "-o", directory / f"translated.{format_name}"]
    for name, arguments in variants.items():
        command = [BIN / "lowmt", "translate", project.results / "export/en-kha", *arguments]
        yield f"`lowmt translate`, {name}", measure_command(command, project.log_path)


def benchmark_apertium(data_directory: Path, directory: Path) -> None:
    spanish = [line for line in dict.fromkeys(read_lines(data_directory / "spain/mono.crawled.arg.gz")) if line][
        :APERTIUM_LINE_COUNT
    ]
    write_rows(directory / "new.es", ([line] for line in spanish))
    train = {side: data_directory / f"spain/software.es-arg.{side}.gz" for side in ("es", "arg")}
    sources = {"train": {"es-arg": train}, "sets": {"new": {"es-arg": {"es": "new.es"}}}}
    project = Project(directory, {"directions": ["es-arg"], "data": sources, "apertium": {"es-arg": "spa-arg"}})
    workflow = project.run("results/translations/apertium/es-arg/new.txt")
    standalone = measure_command(
        ["apertium", "-u", "spa-arg", directory / "new.es", directory / "alone.arg"], project.log_path
    )
    print(f"Apertium on {len(spanish):,} lines\t{workflow.seconds:.1f} s\t{standalone.seconds:.1f} s alone")


if __name__ == "__main__":
    run_benchmarks(benchmark_readers, benchmark_stages, benchmark_apertium)
