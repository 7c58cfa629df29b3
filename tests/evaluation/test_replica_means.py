"""The mean of a model's replicas, its spread and its significance."""

import statistics
from pathlib import Path

import numpy as np
import pytest

from lowmt.evaluation.metrics import evaluate_translation
from lowmt.evaluation.scores import COMPARISON_BY_SYSTEM, load_score_table, write_score_table
from lowmt.evaluation.significance import ResampledScore, compare_systems, compute_p_value
from lowmt.report.terminal_summary import format_score_summary
from project import write_rows
from toy import generate_rows, store_corpus


def draw_replicas(generator, mean, count):
    """Return replicas whose seeds vary the score far more than the choice of rows does."""
    scores = generator.normal(mean, 0.5, count)
    return [ResampledScore(score, generator.normal(score, 0.05, 1000), depends_on_seed=True) for score in scores]


@pytest.mark.parametrize("counts", [(3, 3), (1, 3), (5, 1)])
@pytest.mark.parametrize(("gain", "min_rate", "max_rate"), [(0, 0.02, 0.08), (6, 0.95, 1)])
def test_compute_p_value_allows_for_the_spread_between_seeds(counts, gain, min_rate, max_rate):
    generator = np.random.default_rng(0)
    p_values = [
        compute_p_value(draw_replicas(generator, 20 + gain, counts[0]), draw_replicas(generator, 20, counts[1]))
        for _ in range(500)
    ]
    assert min_rate <= np.mean(np.array(p_values) < 0.05) <= max_rate


def write_translations(rows, error_counts):
    return {
        name: Path(write_rows(name, [["wrong"]] * count + [row[1:] for row in rows[count:]]))
        for name, count in error_counts.items()
    }


def test_compare_systems_adds_seed_variance_to_a_trained_system_and_its_copy():
    rows = generate_rows(["xx", "en"], 30)
    paths = write_translations(rows, {"base_1": 1, "base_2": 5, "single": 20, "final": 20})
    dev, p_values = store_corpus("dev", "xx-en", rows), []
    for trained_systems in ([], ["single"]):
        options = {"replica_groups": {"base": ["base_1", "base_2"]}, "trained_systems": trained_systems}
        compare_systems(paths, "base", dev, "xx-en", Path("p.json"), **options)
        results = COMPARISON_BY_SYSTEM.validate_json(Path("p.json").read_bytes())
        assert results["final"].bleu_p == results["single"].bleu_p
        p_values.append(results["single"].bleu_p)
    assert p_values[1] > 1.4 * p_values[0]


def test_write_score_table_adds_the_mean_and_sample_deviation_after_the_last_replica():
    rows = generate_rows(["xx", "en"], 30)
    dev, groups = store_corpus("dev", "xx-en", rows), {"good": ["good_1", "good_2"], "bad": ["bad_1", "bad_2"]}
    paths = write_translations(rows, {"good_1": 1, "good_2": 2, "bad_1": 20, "bad_2": 21})
    for name, path in paths.items():
        evaluate_translation(path, dev, Path(f"{name}.json"), system=name, direction="xx-en", extra_metrics=["ter"])
    compare_systems(paths, "good", dev, "xx-en", Path("p.json"), extra_metrics=["ter"], replica_groups=groups)
    results = [(Path(f"{name}.json"), Path("p.json")) for name in paths]
    write_score_table(results, Path("scores.tsv"), Path("scores.json"), groups)
    table = {row.system: row for row in load_score_table(Path("scores.json"))}
    assert list(table) == ["good_1", "good_2", "good", "bad_1", "bad_2", "bad"]
    for metric in ("bleu", "chrf", "ter"):
        scores, result = [getattr(table[name], metric) for name in groups["bad"]], table["bad"].get_result(metric)
        assert result.score == pytest.approx(statistics.mean(scores))
        assert result.deviation == pytest.approx(abs(scores[0] - scores[1]) / 2**0.5)
        assert result.p_value < 0.05
    assert [name for name, row in table.items() if row.bleu_p is None] == ["good_1", "good_2", "good"]
    assert Path("scores.tsv").read_text().partition("\n")[0].endswith("\tter_ci\tter_p\tbleu_sd\tchrf_sd\tter_sd")
    table_text, legend = format_score_summary([*table.values()], [], [], {}).split("\n\n")
    assert [line.split()[0] for line in legend.splitlines()] == ["±", "sd", "†"]
    last_line = table_text.splitlines()[-1]
    assert f"(sd {table['bad'].ter_sd:.1f})‡" in last_line
    assert last_line.endswith("mean of 2 seeds")
