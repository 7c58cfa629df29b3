"""Write a model of transformers as a lowmt model, with a vocabulary for the run's languages."""

import logging
import warnings
from pathlib import Path
from typing import Any

import torch
import transformers

from lowmt.config.backends import PRETRAINED_BACKEND
from lowmt.config.settings import Training
from lowmt.errors import LowmtError
from lowmt.languages import split_languages
from lowmt.models.manifest import ModelManifest
from lowmt.models.pretrained.backend import PretrainedBackend
from lowmt.models.pretrained.configuration import ImportSpecification, PretrainedManifest, read_configuration
from lowmt.models.pretrained.embeddings import select_rows
from lowmt.models.pretrained.hub_tokenizer import list_target_side_languages, read_vocabulary
from lowmt.models.pretrained.hub_weights import convert_weights
from lowmt.models.pretrained.module import PretrainedTransformer
from lowmt.models.pretrained.tag_selection import initialize_tags, list_candidate_tags
from lowmt.tokenization.learning import sample_texts
from lowmt.tokenization.length_ratios import write_length_ratios
from lowmt.tokenization.pruning import write_pruned_vocabulary
from lowmt.tokenization.tokenizer import Tokenizer
from lowmt.tokenization.vocabulary import EOS, PAD, UNK

logger = logging.getLogger(__name__)


def import_pretrained_model(specification: ImportSpecification, marks: list[str], output_directory: Path) -> None:
    """Write the files of an untuned model, except its history. For text that it has the pieces of, it is unchanged."""
    label, (sources, targets) = specification.provenance.name, _list_sides(specification.directions)
    architecture = read_configuration(specification.directory, label).architecture
    hub_model, hub_tokenizer = _load_hub_model(specification.directory, label)
    names = [*specification.explicit_tags.values()]
    names += [alias for aliases in specification.language_aliases.values() for alias in aliases]
    hub_vocabulary = read_vocabulary(hub_tokenizer, hub_model.config, label, names, specification.directions)
    prompted_languages = hub_vocabulary.prompt.select_tagged_languages(sources, targets)
    candidates = list_candidate_tags(specification, list(hub_vocabulary.tags), prompted_languages)
    structure, weights, start_token_id = convert_weights(hub_model, label)
    del hub_model

    texts, language_scores = sample_texts(specification.corpora, specification.languages), {}
    if hub_vocabulary.target_scores:
        languages = list_target_side_languages(hub_tokenizer, texts, sources, targets)
        language_scores = dict.fromkeys(languages, hub_vocabulary.target_scores)
    write_pruned_vocabulary(texts, hub_vocabulary.scores, language_scores, hub_vocabulary.prompt, output_directory)
    write_length_ratios(specification.corpora, texts, output_directory)
    tokenizer = Tokenizer(output_directory)
    special_ids = {PAD: start_token_id, EOS: hub_tokenizer.eos_token_id, UNK: hub_tokenizer.unk_token_id}
    text_pieces = {*hub_vocabulary.scores.by_piece, *getattr(hub_vocabulary.target_scores, "by_piece", ())}
    hub_ids = {piece: hub_vocabulary.ids[piece] for piece in text_pieces}
    hub_ids |= zip(tokenizer.get_pieces(special_ids), special_ids.values(), strict=True)
    with torch.device("meta"):
        model = PretrainedTransformer(architecture, structure, tokenizer).eval()
    model.load_state_dict(select_rows(weights, tokenizer, hub_ids), assign=True)
    logger.info(
        "The vocabulary has %s pieces, and the base model's %s.",
        *map("{:,}".format, [len(tokenizer), len(weights["embeddings"])]),
    )
    tag_embeddings = {
        language: {tag: weights["embeddings"][hub_vocabulary.tags[tag]] for tag in tags}
        for language, tags in candidates.items()
    }
    tags = initialize_tags(model, tokenizer, specification, tag_embeddings)

    PretrainedBackend(architecture, tokenizer).save_model(model, output_directory)
    ModelManifest(
        backend=PRETRAINED_BACKEND,
        directions=specification.directions,
        marks=marks,
        pieces=len(tokenizer),
        architecture=architecture,
        training=Training(),
        averaged_updates=[0],
        pretrained=PretrainedManifest(**dict(specification.provenance), structure=structure, tags=tags),
    ).save(output_directory)


def _list_sides(directions: list[str]) -> tuple[set[str], set[str]]:
    sources, targets = zip(*map(split_languages, directions), strict=True)
    return set(sources), set(targets)


def _load_hub_model(directory: Path, label: str) -> tuple[Any, Any]:
    """Return the model and its tokenizer. No file of `directory` is imported, or unpickled beyond its tensors."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    options = {"local_files_only": True, "trust_remote_code": False}
    try:
        with warnings.catch_warnings(action="ignore"):  # Marian's recommends a normalizer that it never calls
            tokenizer = transformers.AutoTokenizer.from_pretrained(directory, **options)
        model, report = transformers.AutoModelForSeq2SeqLM.from_pretrained(
            directory,
            dtype=torch.float32,
            weights_only=True,
            attn_implementation="eager",  # config.json could name a kernel to download
            output_loading_info=True,
            **options,
        )
    except Exception as error:  # the errors of transformers, tokenizers and safetensors share no base class
        reason = str(error).strip().partition("\n")[0]
        raise LowmtError(f"{label} cannot be loaded from {directory} ({reason}). Copy or fetch it again.") from None
    if missing_names := sorted(report["missing_keys"]):
        raise LowmtError(f"{label} lacks {len(missing_names)} weights, such as {missing_names[0]}. Name a whole model.")
    return model, tokenizer
