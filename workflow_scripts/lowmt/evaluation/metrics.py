"""sacreBLEU's BLEU, chrF++ and TER, against the references as the user gave them."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from sacrebleu.metrics.base import Metric
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

from lowmt.data.corpus import Corpus
from lowmt.errors import LowmtError
from lowmt.evaluation.bleu_tokenizer import select_bleu_tokenizer
from lowmt.evaluation.references import References, read_references
from lowmt.evaluation.scores import OPTIONAL_SCORES, Scores
from lowmt.evaluation.ter import FastTer
from lowmt.filters.overlap import count_verbatim_rows

SELECTION_SAMPLE_COUNT = 200


def build_metrics(
    references: References, tokenizer: str | None = None, extra_metrics: Sequence[str] = ()
) -> dict[str, Metric]:
    """Return BLEU, chrF++ and `extra_metrics`. Without `tokenizer`, BLEU's is selected from `references`."""
    streams: Any = references.streams  # sacreBLEU accepts `None` for a missing reference, although its types do not
    tokenizer = tokenizer or select_bleu_tokenizer(filter(None, chain(*streams)))
    metrics: dict[str, Metric] = {
        # `force` only silences a warning about tokenized text.
        "bleu": BLEU(force=True, tokenize=tokenizer, references=streams),
        "chrf": CHRF(word_order=2, references=streams),
    }
    if "ter" in extra_metrics:
        is_unspaced = tokenizer in {"zh", "char"}  # TER would otherwise take a whole sentence for one word
        metrics["ter"] = FastTer(normalized=is_unspaced, asian_support=is_unspaced, references=streams)
    return metrics


def evaluate_translation(
    translation_path: Path,
    reference_corpus: Corpus,
    output_path: Path,
    *,
    system: str,
    direction: str,
    tokenizer: str | None = None,
    extra_metrics: Sequence[str] = (),
    selected_system: str | None = None,
    warnings: Sequence[str] = (),
    training_corpora: Sequence[Corpus] = (),
) -> None:
    """Score the rows of `translation_path` that have a reference, or write JSON `null` if none has one.

    Rows without a reference, and rows of `reference_corpus` that occur in `training_corpora`, each add a warning.
    """
    references, warnings = read_references(reference_corpus, direction), list(warnings)
    hypotheses, row_count = references.read_hypotheses(translation_path), len(references.row_mask)
    if not references.scored_count:
        if reference_corpus.name == "dev":
            raise LowmtError(
                f"data.dev: none of its {row_count:,} rows has a reference for {direction}. Add the translations, or "
                "move the file to `data.sets`."
            )
        output_path.write_bytes(OPTIONAL_SCORES.dump_json(None))
        return
    if references.missing_count:
        warnings.append(f"{references.missing_count} of {row_count} rows have no reference and are not scored")
    if training_corpora and (overlap := count_verbatim_rows(reference_corpus, training_corpora)):
        warnings.append(f"{overlap} of {row_count} rows are in the training text")
    metrics = build_metrics(references, tokenizer, extra_metrics)
    bleu, chrf, ter = metrics["bleu"], metrics["chrf"], metrics.get("ter")
    (bleu_score, *bleu_samples), (chrf_score, *chrf_samples) = (
        _score_with_resampling(metric, hypotheses) for metric in (bleu, chrf)
    )
    scores = Scores(
        system=system,
        direction=direction,
        set=reference_corpus.name,
        bleu=bleu_score,
        chrf=chrf_score,
        ter=ter.corpus_score(hypotheses, None).score if ter else None,
        bleu_samples=bleu_samples,
        chrf_samples=chrf_samples,
        bleu_signature=str(bleu.get_signature()),
        chrf_signature=str(chrf.get_signature()),
        ter_signature=str(ter.get_signature()) if ter else None,
        selected_system=selected_system,
        warnings=warnings,
    )
    output_path.write_text(scores.model_dump_json(indent=1), encoding="utf-8")


def _score_with_resampling(metric: Metric, hypotheses: Sequence[str]) -> list[float]:
    """Return the corpus score, and then that of each bootstrap sample. sacreBLEU's own bootstrap hides its samples."""
    statistics, generator = np.array(metric._extract_corpus_statistics(hypotheses, None)), np.random.default_rng(0)
    samples = (
        statistics[generator.integers(len(statistics), size=len(statistics))] for _ in range(SELECTION_SAMPLE_COUNT)
    )
    return [metric._compute_score_from_stats(rows.sum(axis=0).tolist()).score for rows in chain([statistics], samples)]
