"""The paired bootstrap: each score's confidence interval, and its p-value against a baseline."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sacrebleu.metrics.base import Metric
from sacrebleu.significance import _bootstrap_resample, _compute_p_value, estimate_ci

from lowmt.data.corpus import Corpus
from lowmt.evaluation.metrics import build_metrics
from lowmt.evaluation.references import read_references
from lowmt.evaluation.scores import COMPARISON_BY_SYSTEM, Comparison
from lowmt.filters.overlap import measure_overlap

BOOTSTRAP_SAMPLES = 1000
MAX_ROWS = 20_000  # sacreBLEU holds all samples in memory, at 100 kB a row


class ResampledScore(NamedTuple):
    score: float
    samples: NDArray[np.floating]  # of the same bootstrap samples for every system
    depends_on_seed: bool = False


def compare_systems(
    translation_paths: Mapping[str, Path],
    baseline: str,
    reference_corpus: Corpus,
    direction: str,
    output_path: Path,
    *,
    tokenizer: str | None = None,
    extra_metrics: Sequence[str] = (),
    replica_groups: Mapping[str, Sequence[str]] | None = None,
    trained_systems: Collection[str] = (),
    training_corpora: Sequence[Corpus] = (),
) -> None:
    """Test each system, and the mean of each of `replica_groups`, against `baseline`, which may be either.

    The scores of `trained_systems` depend on a seed, as do those of their copies, such as `final`.
    Each result also has the overlap of `reference_corpus` with `training_corpora`.
    """
    references = read_references(reference_corpus, direction)
    outputs = {system: tuple(references.read_hypotheses(path)) for system, path in translation_paths.items()}
    members = {system: [system] for system in outputs} | dict(replica_groups or {})
    member_outputs = {name: [outputs[system] for system in systems] for name, systems in members.items()}
    results: dict[str, dict[str, Any]] = {name: {} for name in members}
    trained_outputs = {outputs[system] for system in trained_systems}
    is_testable = 0 < references.scored_count <= MAX_ROWS
    for metric_name, metric in build_metrics(references, tokenizer, extra_metrics).items() if is_testable else ():
        scores = {
            output: _resample_score(metric, output, depends_on_seed=output in trained_outputs)
            for output in set(outputs.values())
        }
        baseline_scores = [scores[output] for output in member_outputs[baseline]]
        for name, result in results.items():
            member_scores = [scores[output] for output in member_outputs[name]]
            result |= {
                "against": baseline,
                f"{metric_name}_ci": estimate_ci(_average_replicas(member_scores).samples)[1],
            }
            # sacreBLEU would report the baseline as significantly different from its own copy.
            if not set(member_outputs[name]) <= set(member_outputs[baseline]):
                result[f"{metric_name}_p"] = compute_p_value(member_scores, baseline_scores)
    percentages = {}
    if training_corpora:
        verbatim_count, near_duplicate_count, row_count = measure_overlap(reference_corpus, training_corpora)
        percentages["overlap"] = 100 * (verbatim_count + near_duplicate_count) / row_count
        percentages["verbatim_overlap"] = 100 * verbatim_count / row_count
    by_system = {name: Comparison(**result | percentages) for name, result in results.items()}
    output_path.write_bytes(COMPARISON_BY_SYSTEM.dump_json(by_system, indent=1))


def compute_p_value(replicas: Sequence[ResampledScore], baseline_replicas: Sequence[ResampledScore]) -> float:
    """Return the two-sided p-value of the difference of two means. For two single systems, it is sacreBLEU's."""
    mean, baseline_mean = _average_replicas(replicas), _average_replicas(baseline_replicas)
    difference, sample_differences = mean.score - baseline_mean.score, mean.samples - baseline_mean.samples
    if len(replicas) > 1 or len(baseline_replicas) > 1:
        seed_errors = _draw_seed_errors([replicas, baseline_replicas], len(sample_differences))
        errors = sample_differences - sample_differences.mean() + seed_errors
        return float((1 + np.sum(np.abs(errors) >= abs(difference))) / (1 + len(errors)))
    distances = np.abs(sample_differences)
    return _compute_p_value(distances - distances.mean(), abs(difference))


def _draw_seed_errors(sides: Sequence[Sequence[ResampledScore]], sample_count: int) -> NDArray[np.float64]:
    """Draw the error that the choice of seeds adds to a difference of means, from Welch's t distribution.

    A single trained system is assumed to have the variance s² of the other side's n replicas. The difference then
    has the variance s²(1 + 1/n), with n - 1 degrees of freedom.
    """
    groups = [side for side in sides if len(side) > 1]
    counts = np.array([*map(len, groups)])
    variances = np.array([np.var([replica.score for replica in group], ddof=1) for group in groups]) / counts
    if any(len(side) == 1 and side[0].depends_on_seed for side in sides):
        variances *= counts + 1
    if not variances.any():
        return np.zeros(sample_count)
    degrees_of_freedom = variances.sum() ** 2 / (variances**2 / (counts - 1)).sum()
    return np.random.default_rng(0).standard_t(degrees_of_freedom, sample_count) * float(np.sqrt(variances.sum()))


def _resample_score(metric: Metric, hypotheses: Sequence[str], *, depends_on_seed: bool) -> ResampledScore:
    statistics = metric._extract_corpus_statistics(hypotheses, None)
    _, samples = _bootstrap_resample(statistics, metric, BOOTSTRAP_SAMPLES)
    return ResampledScore(
        metric._aggregate_and_compute(statistics).score, np.array([sample.score for sample in samples]), depends_on_seed
    )


def _average_replicas(replicas: Sequence[ResampledScore]) -> ResampledScore:
    scores, samples, _ = zip(*replicas, strict=True)
    return ResampledScore(float(np.mean(scores)), np.mean(samples, axis=0))
