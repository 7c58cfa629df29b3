"""Describe the scores of a direction's final system for a reader who does not know the metrics."""

from bisect import bisect_right
from dataclasses import dataclass

from lowmt.config.schema import COPY, FINAL
from lowmt.evaluation.scores import ScoreRow
from lowmt.report.score_groups import ScoresBySystem

CHRF_THRESHOLDS = (25, 40, 55, 70)  # heuristic boundaries between consecutive `QUALITY_DESCRIPTIONS`
QUALITY_DESCRIPTIONS = (
    "It is not usable yet: at most, it gets some words right.",
    "It gets many words right and few whole sentences. Take its output as a hint, not as a translation.",
    "It often gives the gist, with many mistakes. A speaker must check and correct every sentence.",
    "It gives a useful first draft, which a speaker must still correct.",
    "It is close to the reference translations. A speaker should still check anything that matters.",
)
SIGNIFICANCE_LEVEL = 0.05
CLOSE_LANGUAGES_CHRF = 30  # copying the source exceeds it only between closely related languages


@dataclass(frozen=True)
class Assessment:
    scores: ScoresBySystem  # of one direction and set

    @property
    def final(self) -> ScoreRow:
        return self.scores[FINAL]

    @property
    def is_better_than_copy(self) -> bool:
        return self.final.chrf > self.scores[COPY].chrf

    def describe_quality(self) -> str:
        if not self.is_better_than_copy:
            return (
                f"It is not usable yet: it scores {self.final.chrf:.1f} chrF++, and the untranslated source scores "
                f"{self.scores[COPY].chrf:.1f}. chrF++ decides this, even if its BLEU is higher."
            )
        description = QUALITY_DESCRIPTIONS[bisect_right(CHRF_THRESHOLDS, self.final.chrf)]
        if (copy_chrf := self.scores[COPY].chrf) > CLOSE_LANGUAGES_CHRF:
            return f"{description} The languages are close: the source itself scores {copy_chrf:.1f} chrF++."
        return description

    def describe_gain(self) -> str:
        """Describe the BLEU difference from the baseline, or return "" if no significance test compared them."""
        final = self.final
        if final.bleu_p is None or not final.against:
            return ""
        difference = round(final.bleu, 1) - round(self.scores[final.against].bleu, 1)  # of the displayed values
        significance = "too much to be chance" if final.bleu_p < SIGNIFICANCE_LEVEL else "which may be chance"
        relation = "above" if difference >= 0 else "below"
        return f"It is {abs(difference):.1f} BLEU {relation} {final.against}, {significance}."


def build_assessment(scores_by_set: dict[str, ScoresBySystem]) -> Assessment:
    """Assess the test set if there is one, since `final` was selected on dev. Otherwise assess the first set."""
    return Assessment(scores_by_set.get("test") or next(iter(scores_by_set.values())))
