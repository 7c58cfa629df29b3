"""The comparison with transformers: t5-small on the demo's English-Occitan messages."""

import json
import re
from itertools import compress
from pathlib import Path
from typing import NamedTuple

from sacrebleu import BLEU
from sacrebleu.significance import PairedTest

from harness import BIN, Project, measure_command, read_lines, write_rows
from lowmt.environments.locations import get_environment_python
from lowmt.report.assessment import SIGNIFICANCE_LEVEL
from lowmt.training.history import read_history

PEER_UPDATES = 156  # two epochs
OUR_UPDATES = (40, 56, 80, 112, 160, 224)  # of which the first that reaches the peer's dev loss counts
LINE_COUNT = 2000
PLAIN_SENTENCE_PATTERN = r"[A-Z][a-z ,]+\.?"  # lowmt neither masks nor recases it, so both sides get one input
ACCELERATE = ["accelerate==1.16.0", "psutil==7.2.2"]  # which Seq2SeqTrainer needs, and no job does


class Comparison(NamedTuple):
    """Each field has lowmt's value, and then the peer's."""

    training_seconds: list[float]
    dev_losses: list[float]
    translation_seconds: list[float]
    translations: list[list[str]]


def compare_with_transformers(directory: Path) -> tuple[Comparison, list[list[str]]]:
    """Return the comparison and the translated pairs. Both sides translate with the peer's fine-tuned weights."""
    node = {"pretrained": "google-t5/t5-small", "data": "clean", "languages": {"oc": "French"}}
    sources = {split: {"en-oc": f"demo:{split}.en-oc.tsv"} for split in ("train", "dev")}
    config = {"recipe": "baseline", "directions": ["en-oc"], "data": sources, "final": "t5"}
    project = Project(directory, config | {"corpora": {"clean": {"filters": ["rules"]}}})
    project.config["models"] = {"baseline": None, "t5": node}
    project.run("results/corpora/clean/en-oc/text.tsv")
    peer_directory = directory / "peer"
    peer_seconds = _train_peer(project, peer_directory)
    peer_loss = json.loads((peer_directory / "dev_loss.json").read_bytes())
    seconds, loss = _train_to_loss(project, peer_loss)

    pairs = project.read_rows("corpora/clean/en-oc/text.tsv")[:LINE_COUNT]
    write_rows(directory / "long.tsv", pairs)
    project.config["data"] = sources | {"sets": {"long": {"en-oc": "long.tsv"}}}
    project.config["models"] = {"baseline": None, "t5": node | {"pretrained": peer_directory, "updates": 0}}
    source_path, output_paths = "results/sources/en-oc/long.txt", ["results/translations/t5/en-oc/long.txt", "peer.txt"]
    project.run("results/pretrained/t5/model.json", source_path)
    measurements = [
        project.run(output_paths[0]),
        project.run_peer(
            "stock_transformers", "generate", peer_directory, directory / source_path, directory / output_paths[1]
        ),
    ]
    comparison = Comparison(
        [seconds, peer_seconds],
        [loss, peer_loss],
        [measurement.seconds for measurement in measurements],
        [read_lines(directory / path) for path in output_paths],
    )
    return comparison, pairs


def compare_quality(translations: list[list[str]], pairs: list[list[str]], max_bleu_loss: float) -> tuple[str, bool]:
    """Return both sides' scores, and whether lowmt's passes on the plain sentences.

    int8 changes a third of this briefly trained model's translations, so a loss must also be significant to fail.
    """
    sources, references = map(list, zip(*pairs, strict=True))
    is_plain = [bool(re.fullmatch(PLAIN_SENTENCE_PATTERN, source)) for source in sources]
    lowmt_output, peer_output = ([*compress(output, is_plain)] for output in translations)
    systems = [("peer", peer_output), ("lowmt", lowmt_output)]
    peer, ours = PairedTest(systems, {"BLEU": BLEU()}, [[*compress(references, is_plain)]], "bs")()[1]["BLEU"]
    lowmt_total, peer_total = (BLEU().corpus_score(output, [references]).score for output in translations)
    quality = (
        f"BLEU {ours.score:.2f} against {peer.score:.2f} on plain sentences (p = {ours.p_value:.2f}), "
        f"and {lowmt_total:.2f} against {peer_total:.2f} on all"
    )
    return quality, ours.score >= peer.score - max_bleu_loss or ours.p_value >= SIGNIFICANCE_LEVEL


def _train_peer(project: Project, output_directory: Path) -> float:
    libraries = project.directory / "libraries"
    install = [BIN / "uv", "pip", "install", "--python", get_environment_python("nmt"), "--no-deps", "--target"]
    measure_command([*install, libraries, *ACCELERATE], project.log_path)
    model_directory = project.load_plan().import_pretrained["t5"].specification.directory
    paths = [project.results / f"corpora/{name}/en-oc/text.tsv" for name in ("clean", "dev")]
    arguments = "train", model_directory, *paths, str(PEER_UPDATES), output_directory
    return project.run_peer("stock_transformers", *arguments, extra_libraries=[libraries]).seconds


def _train_to_loss(project: Project, target_loss: float) -> tuple[float, float]:
    """Return the seconds, with those of the import, and the dev loss of the first run that reaches `target_loss`."""
    import_seconds, model_directory = (
        project.run("results/pretrained/t5/model.json").seconds,
        "results/models/t5/shared",
    )
    for updates in OUR_UPDATES:
        project.config["models"]["t5"] |= {"updates": updates, "validate_every": updates}
        seconds = project.run(f"{model_directory}/model.json").seconds
        if (loss := read_history(project.directory / model_directory)[-1].dev_loss) <= target_loss:
            break
    return import_seconds + seconds, loss
