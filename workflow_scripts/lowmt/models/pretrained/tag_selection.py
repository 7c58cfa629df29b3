"""Start each language's tag from one of the base model's: its own, the user's choice, or the best on the data."""

import logging
import re
from collections.abc import Collection, Mapping, Sequence

import polars as pl
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from lowmt.errors import LowmtError, suggest_name
from lowmt.languages import format_target_tag, split_languages
from lowmt.models.pretrained.configuration import ImportSpecification
from lowmt.models.pretrained.module import PretrainedTransformer
from lowmt.tokenization.length_ratios import sample_pairs
from lowmt.tokenization.tokenizer import Tokenizer
from lowmt.tokenization.vocabulary import EOS, PAD

logger = logging.getLogger(__name__)

# Successive halving: each round scores its candidates on that many pairs, and keeps that many for the next.
SELECTION_ROUNDS = ((2, 24), (8, 4), (32, 1))
MAX_SAMPLE_TOKENS = 64


def list_candidate_tags(
    specification: ImportSpecification, tags: Sequence[str], prompted_languages: Collection[str]
) -> dict[str, list[str]]:
    """Return, for each language, those of the base model's `tags` that it may start from.

    A language outside `prompted_languages` gets at most one, since its tag cannot affect the score of any pair.
    """
    candidates = {}
    for language in specification.languages:
        if (tag := specification.explicit_tags.get(language)) and tag not in tags:
            hint = suggest_name(tag, tags) if tags else "It has none, so remove this key."
            raise LowmtError(f"languages.{language}: `{tag}` is not a tag of {specification.provenance.name}. {hint}")
        aliases = specification.language_aliases[language]
        exact_tags = [name for name in tags if name == (tag or language)]
        own_tags = [name for name in tags if re.split("[_-]", name)[0] in aliases]
        names = exact_tags or own_tags or list(tags)
        candidates[language] = names if len(names) == 1 or language in prompted_languages else []
    return candidates


@torch.no_grad()
def initialize_tags(
    model: PretrainedTransformer,
    tokenizer: Tokenizer,
    specification: ImportSpecification,
    candidates: Mapping[str, Mapping[str, Tensor]],
) -> dict[str, str]:
    """Set each language's tag to the best of its `candidates`, embeddings by name, and return the selected names."""
    selected = {}
    # A language with one candidate comes first, since it is the other side of the pairs that select the rest.
    for language, embeddings in sorted(candidates.items(), key=lambda item: len(item[1])):
        (tag_id,), names = tokenizer.get_ids([format_target_tag(language)]), list(embeddings)
        if len(names) > 1:
            source, target = _sample_pairs(tokenizer, specification, language)
            for pair_count, kept_count in SELECTION_ROUNDS:
                scores = {}
                for name in names if len(names) > kept_count else ():
                    model.embeddings[tag_id] = embeddings[name]
                    scores[name] = _compute_mean_probability(model, source[:pair_count], target[:pair_count])
                names = sorted(names, key=lambda name: -scores.get(name, 0))[:kept_count]
            logger.info("The tag of %s starts from `%s`, which fits its training pairs best.", language, names[0])
        if names:
            selected[language], model.embeddings[tag_id] = names[0], embeddings[names[0]]
    return selected


def _sample_pairs(tokenizer: Tokenizer, specification: ImportSpecification, language: str) -> tuple[Tensor, Tensor]:
    """Return padded source and target ids in a direction with `language`, as its target if there is such a one."""
    directions = [languages for languages in map(split_languages, specification.directions) if language in languages]
    for languages in sorted(directions, key=lambda languages: languages[1] != language):
        if len(rows := sample_pairs(specification.corpora, languages, SELECTION_ROUNDS[-1][0])):
            (source, target), prompt = languages, tokenizer.encode_prompt(*languages)
            return _encode_column(tokenizer, rows, source, prompt), _encode_column(tokenizer, rows, target, [])
    raise LowmtError(
        f"languages: {specification.provenance.name} has no single tag for {language}, and there are no training "
        f"pairs to select one. Name one, as `languages: {{{language}: TAG}}`."
    )


def _encode_column(tokenizer: Tokenizer, rows: pl.DataFrame, language: str, prompt: list[int]) -> Tensor:
    sentences = [
        torch.tensor([*prompt, *ids[:MAX_SAMPLE_TOKENS], EOS]) for ids in tokenizer.encode(rows[language], language)
    ]
    return pad_sequence(sentences, batch_first=True, padding_value=PAD)


def _compute_mean_probability(model: PretrainedTransformer, source: Tensor, target: Tensor) -> float:
    """Score a tag. The log-likelihood would favor one that leaves the model uncertain over a related language's."""
    states, _ = model(source, target)
    losses = cross_entropy(model.compute_logits(states.output), target[target != PAD], reduction="none")
    return (-losses).exp().mean().item()
