"""Time dataset ids, evaluation and checkpoint imports through `lowmt run`, on a small input and one ten times as large.

Usage: research.py $DATA [datasets | evaluation | checkpoints ...]
"""

import gzip
import os
import random
import shutil
import sys
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

from harness import (
    BIN,
    Project,
    get_indic_paths,
    measure_command,
    run_benchmarks,
    write_rows,
)
from input_sizes import HEADER, SET_FRACTION, Pairs, Timings, compare_sizes
from lowmt.config.settings import Architecture
from lowmt.data.datasets.dataset import MIRROR_VARIABLE
from lowmt.data.datasets.index import EXPORT_SCRIPT, ensure_index
from lowmt.data.downloads import get_download_path
from lowmt.models.transformer.fairseq_options import build_fairseq_options, format_option
from lowmt.tokenization.fairseq_dictionaries import format_dictionary
from lowmt.tokenization.vocabulary import Vocabulary

# About 4.7 and 46 million parameters.
CHECKPOINT_ARCHITECTURES = (
    Architecture(encoder_layers=2, decoder_layers=2, width=256, ffn=1024, heads=4, norm="post"),
    Architecture(encoder_layers=6, decoder_layers=6, width=512, ffn=2048, heads=8, norm="post"),
)
# Two layouts of mtdata's index. The mirror serves the benchmark's own pairs in their place.
ZIP_ID, ZIP_PATH = (
    "OPUS-wikimedia-v20230407-ast-spa",
    "object.pouta.csc.fi/OPUS-wikimedia/v20230407/moses/ast-es.txt.zip",
)
TSV_ID, TSV_PATH = "Statmt-europarl-10-deu-eng", "www.statmt.org/europarl/v10/training/europarl-v10.de-en.tsv.gz"


def benchmark_datasets(data_directory: Path, directory: Path) -> None:
    with chdir(directory):
        print(f"indexing mtdata, once\t{measure_command([sys.executable, '-P', EXPORT_SCRIPT, 'index'], Path('log'))}")
    ensure_index()
    with _serve_mirror(directory) as mirror_url:
        compare_sizes(partial(_measure_datasets, mirror_url), data_directory, directory)


@contextmanager
def _serve_mirror(mirror_directory: Path) -> Iterator[str]:
    """Serve `mirror_directory` on loopback, and yield its URL."""
    handler = partial(SimpleHTTPRequestHandler, directory=mirror_directory)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def _measure_datasets(mirror_url: str, directory: Path, pairs: Pairs) -> Timings:
    """Yield the measurements of each layout. The mirror at `mirror_url` serves the parent of `directory`."""
    for path in (ZIP_PATH, TSV_PATH):
        (directory / path).parent.mkdir(parents=True)
    with zipfile.ZipFile(directory / ZIP_PATH, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(directory / "train.en", "pairs.ast")
        archive.write(directory / "train.kha", "pairs.es")
    with gzip.open(directory / TSV_PATH, "wt", encoding="utf-8") as file:
        file.writelines("\t".join(pair) + "\n" for pair in pairs)
    sides = {"columns": {"en": 1, "kha": 2}}
    sources = {
        "the zip as a local file": {"path": directory / ZIP_PATH, "member": {"en": "pairs.ast", "kha": "pairs.es"}},
        "an id of a zip": {"path": f"mtdata:{ZIP_ID}"} | sides,
        "an id of a TSV file": {"path": f"mtdata:{TSV_ID}"} | sides,
    }
    for name, source in sources.items():
        project = Project(directory / name, {"directions": ["en-kha"], "data": {"train": {"en-kha": source}}})
        for run_name in ("first run", "repeated run"):
            # The two sizes take turns, and each has its own mirror.
            os.environ |= {MIRROR_VARIABLE: f"{mirror_url}/{directory.name}", "no_proxy": "127.0.0.1"}
            yield f"{name}, {run_name}", project.run("results/corpora/train/en-kha/text.tsv")
        for download_name in project.load_plan().fetch:
            shutil.rmtree(get_download_path(download_name).parent)


def benchmark_evaluation(data_directory: Path, directory: Path) -> None:
    compare_sizes(_measure_evaluation, data_directory, directory)


def _measure_evaluation(directory: Path, pairs: Pairs) -> Timings:
    """Score two outside systems and `copy` on a twentieth of `pairs`, and plan a seed for each 3,000 of them."""
    sources, targets = zip(*pairs[: round(SET_FRACTION * len(pairs))], strict=True)
    write_rows(directory / "dev.en", zip(sources))
    write_rows(directory / "first.kha", zip(targets))
    for name in ("second.kha", "one.kha", "two.kha"):
        write_rows(directory / name, zip(_perturb_lines(targets, name)))
    systems = {name: {"translations": {"en-kha": {"dev": f"../{name}.kha"}}} for name in ("one", "two")}
    variants = {
        "scoring two outside systems, with the tables": (["../first.kha"], []),
        "the same with two references": (["../first.kha", "../second.kha"], []),
        "the same with one reference and TER": (["../first.kha"], ["ter"]),
    }
    for index, (name, (references, extra_metrics)) in enumerate(variants.items()):
        config = {"directions": ["en-kha"], "data": {"dev": {"en-kha": {"en": "../dev.en", "kha": references}}}}
        config |= {"models": {"baseline": None}, "systems": systems, "metrics": {"extra": extra_metrics}}
        project = Project(directory / f"scores_{index}", config)
        yield name, project.run("results/scores.tex")
    write_rows(directory / "two.kha", zip(_perturb_lines(targets, "changed")))
    yield "that again, after one system's file has changed", project.run("results/scores.tex")
    models = {"baseline": {"seed": [*range(len(pairs) // 3000)]}, "ablation": {"like": "baseline", "rdrop": 5}}
    train = {"en-kha": {side: f"../train.{side}" for side in HEADER}}
    config = {"recipe": "baseline", "directions": ["en-kha"], "data": {"train": train}, "models": models}
    yield "a dry run of two models with 3 or 33 seeds", Project(directory / "seeds", config).run("-n")


def _perturb_lines(lines: Sequence[str], seed: str) -> Iterator[str]:
    """Yield `lines` with a third of their words replaced, and rotated at a random word, which TER must shift back."""
    generator, vocabulary = random.Random(seed), " ".join(lines).split()
    for line in lines:
        words = [generator.choice(vocabulary) if generator.random() < 1 / 3 else word for word in line.split()]
        index = generator.randrange(len(words))
        yield " ".join(words[index:] + words[:index])


def benchmark_checkpoints(data_directory: Path, directory: Path) -> None:
    """Import checkpoints that fairseq-train wrote after one update, with their optimizer states."""
    config = {"recipe": "baseline", "directions": ["en-kha"], "size": "small", "corpora": {"clean": {"filters": []}}}
    project = Project(
        directory, config | {"data": {"train": {"en-kha": get_indic_paths(data_directory, "train", "kha")}}}
    )
    project.run("results/vocabularies/joint/spm.model")
    vocabulary, timings = Vocabulary(project.results / "vocabularies/joint"), []
    for language in HEADER:
        (directory / f"dict.{language}.txt").write_text(format_dictionary(vocabulary), encoding="utf-8")
        for split in ("train", "valid"):
            write_rows(directory / f"{split}.en-kha.{language}", [["▁a"]])
    for index, architecture in enumerate(CHECKPOINT_ARCHITECTURES):
        options = build_fairseq_options(architecture) | {"dataset_impl": "raw", "max_tokens": 100, "max_update": 1}
        options |= {"optimizer": "adam", "cpu": True, "save_dir": directory, "checkpoint_suffix": f"_{index}"}
        flags = [format_option(*option) for option in options.items()]
        measure_command([BIN / "lowmt", "fairseq", "train", directory, *flags], project.log_path)
        node = {"path": f"checkpoint_last_{index}.pt", "sentencepiece": vocabulary.directory / "spm.model"}
        project.config["models"] = {"theirs": node}
        timings.append(f"{project.run('results/imported/theirs/model.json').seconds:.1f} s")
    print("importing a fairseq checkpoint", *timings, sep="\t")


if __name__ == "__main__":
    run_benchmarks(benchmark_datasets, benchmark_evaluation, benchmark_checkpoints)
