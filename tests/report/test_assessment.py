from types import SimpleNamespace

from lowmt.report.assessment import Assessment


def test_describe_quality_names_metric_if_copy_scores_higher():
    assessment = Assessment({"final": SimpleNamespace(chrf=49.04), "copy": SimpleNamespace(chrf=51.9)})
    assert "it scores 49.0 chrF++, and the untranslated source scores 51.9" in assessment.describe_quality()
