"""Write an export's model card: its training data, its scores and its limits."""

import json
from collections.abc import Mapping
from pathlib import Path

from lowmt.engines.ctranslate import get_ctranslate2_options
from lowmt.evaluation.scores import load_score_table
from lowmt.export.manifest import ExportManifest
from lowmt.filters.summary import KEPT, FilterSummary
from lowmt.languages import split_languages
from lowmt.models.manifest import load_model_manifest
from lowmt.report.assessment import build_assessment
from lowmt.report.content import Candidate
from lowmt.report.score_groups import group_scores_by_set
from lowmt.report.templating import render_template
from lowmt.storage.file_names import MODEL_CARD
from lowmt.tokenization.vocabulary import Vocabulary


def write_model_card(
    manifest: ExportManifest, candidates: Mapping[str, Candidate], scores_path: Path, output_directory: Path
) -> None:
    candidate = candidates[manifest.system]
    scores_by_set = group_scores_by_set(load_score_table(scores_path), manifest.direction)
    source_language, target_language = split_languages(manifest.direction)
    model_directories = manifest.get_model_directories(output_directory)
    decoding_options = get_ctranslate2_options(manifest.decoding)
    pretrained = load_model_manifest(model_directories[0]).pretrained if model_directories else None
    render_template(
        "card.md",
        output_directory / MODEL_CARD,
        manifest=manifest,
        source_language=source_language,
        target_language=target_language,
        pretrained=pretrained,
        teachers=[model for model in candidate.pretrained_ancestors if not pretrained or model.name != pretrained.name],
        prompt=_read_prompt(model_directories[0], source_language, target_language) if model_directories else None,
        decoding_arguments=", ".join(f"{name}={value}" for name, value in decoding_options.items()),
        apertium=candidate.system.apertium,
        was_selected_on_dev=len(candidates) > 1,
        scores_by_set=scores_by_set,
        assessment=build_assessment(scores_by_set) if scores_by_set else None,
        training_sources=[
            (corpus.id, _strip_directories(label), counts.total(), counts[KEPT])
            for corpus in candidate.training_corpora
            for label, counts in FilterSummary.load(corpus).reason_counts.items()
        ],
    )


def _read_prompt(model_directory: Path, source_language: str, target_language: str) -> dict[str, str]:
    """Return the pieces that precede the source and the translation, each as the items of a Python list."""
    vocabulary = Vocabulary(model_directory)
    pieces = vocabulary.get_pieces(vocabulary.encode_prompt(source_language, target_language))
    literals, forced_count = (
        [json.dumps(piece, ensure_ascii=False) for piece in pieces],
        vocabulary.prompt.forced_token_count,
    )
    return {
        "source": "".join(f"{literal}, " for literal in literals[forced_count:]),
        "target": ", ".join(literals[:forced_count]),
    }


def _strip_directories(label: str) -> str:
    """Keep only the file names in a source's `label`: the card is published, and a path can identify its owner."""
    return " + ".join(path.rpartition("/")[2] for path in label.split(" + "))
