"""The changes to a config that its next plan would act on. The planner finds them, and the report words them."""

from pydantic import Field

from lowmt.config.settings import Settings

MIN_EPOCHS = 25  # a shorter training usually gains from a larger budget


class LongerTraining(Settings):
    budget: str
    planned_updates: int  # a training that stopped before them has converged


class MonolingualText(Settings):
    sentence_count: int | None = None  # None if the run has enough text already
    budget: str | None = None  # None if the present one suffices


class FineTuning(Settings):
    needs_auto_recipe: bool = False
    budget: str | None = None  # None if the present one suffices


class Improvements(Settings):
    present_budget: str | None = None
    longer_trainings: dict[str, LongerTraining] = Field(default_factory=dict)  # by training job
    monolingual_text: dict[str, MonolingualText] = Field(default_factory=dict)  # by direction, in its target language
    fine_tuning: FineTuning | None = None
