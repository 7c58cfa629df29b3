"""Recommend the changes most likely to improve a direction's final system."""

from collections.abc import Mapping

from lowmt.data.readers.language_names import get_language_name
from lowmt.filters.summary import KEPT, FilterSummary
from lowmt.languages import split_languages
from lowmt.report.content import ReportContent
from lowmt.report.improvements import MIN_EPOCHS, FineTuning, MonolingualText
from lowmt.report.pretrained_advice import MAX_ADVISED_PAIRS, advise_pretrained_model
from lowmt.training.history import read_history

MIN_PAIR_COUNT = 2000
MAX_REJECTED_FRACTION = 0.3
HARMLESS_FILTER_REASONS = {KEPT, "held_out", "duplicate", "replaced"}  # these do not indicate a fault in the data


def list_recommendations(
    content: ReportContent, direction: str, selected_system: str, summaries: Mapping[str, FilterSummary]
) -> list[str]:
    """Return the recommendations for `direction`, most promising first. `summaries` is keyed by corpus id."""
    candidates = content.candidates[direction].values()
    apertium_advice = _list_apertium_recommendations(
        has_corrections=any(entry.corrections_path for entry in candidates)
    )
    if any(entry.system.apertium for entry in candidates) and not any(entry.system.models for entry in candidates):
        return apertium_advice
    training_advice = _list_training_recommendations(content, direction, selected_system, summaries)
    uses_apertium = content.candidates[direction][selected_system].system.apertium
    return [*apertium_advice, *training_advice] if uses_apertium else training_advice


def _list_training_recommendations(
    content: ReportContent, direction: str, selected_system: str, summaries: Mapping[str, FilterSummary]
) -> list[str]:
    languages, improvements = split_languages(direction), content.improvements
    parallel_corpora = (corpus for corpus in content.filtered_corpora if set(corpus.languages) == set(languages))
    counts = next((summaries[corpus.id] for corpus in parallel_corpora), FilterSummary()).totals
    rejected_count = sum(count for reason, count in counts.items() if reason not in HARMLESS_FILTER_REASONS)
    pair_count, rejected_fraction = counts[KEPT], rejected_count / max(counts.total(), 1)
    recommendations = []
    if rejected_fraction > MAX_REJECTED_FRACTION:
        recommendations.append(f"Review the rows that cleaning dropped, below: {rejected_fraction:.0%} of the pairs.")
    add_pairs = (
        f"Add sentence pairs in {' and '.join(map(get_language_name, languages))}. Training had {pair_count:,}, and "
        "each doubling usually brings a clear gain."
    )
    raise_budget = _list_budget_recommendations(content, direction, selected_system)
    recommendations += [add_pairs, *raise_budget] if pair_count < MIN_PAIR_COUNT else [*raise_budget, add_pairs]
    is_fine_tuned = bool(content.candidates[direction][selected_system].pretrained_ancestors)
    # Only the models that are trained from scratch would get its back-translations.
    if (monolingual_text := improvements.monolingual_text.get(direction)) and not is_fine_tuned:
        recommendations.append(_format_monolingual_advice(monolingual_text, languages[1]))
    if improvements.fine_tuning and not content.has_pretrained_model and pair_count <= MAX_ADVISED_PAIRS:
        recommendations.append(_format_fine_tuning_advice(improvements.fine_tuning, languages))
    return recommendations


def _list_budget_recommendations(content: ReportContent, direction: str, selected_system: str) -> list[str]:
    """Judge by the longest training of the selected system; or if it has none, of any model for `direction`."""
    directories = {model.path for model in content.candidates[direction][selected_system].system.models}
    models = {name: model for name, model in content.models.items() if direction in model.directions}
    name = max(models, key=lambda name: (models[name].directory in directories, models[name].epochs), default="")
    training = content.improvements.longer_trainings.get(name)
    if not training or read_history(models[name].directory)[-1].update < training.planned_updates:
        return []
    return [
        f"Give it a budget of {training.budget} instead of {content.improvements.present_budget}. Training ran for "
        f"{models[name].epochs:.1f} epochs (passes over its text), and usually gains until {MIN_EPOCHS} or more."
    ]


def _format_monolingual_advice(text: MonolingualText, language: str) -> str:
    name = get_language_name(language)
    if not text.sentence_count:
        return f"With a budget of {text.budget}, it would also learn from your text in {name} alone."
    budget = f", and give it a budget of {text.budget}" if text.budget else ""
    return (
        f"Add about {float(f'{text.sentence_count:.2g}'):,.0f} sentences or more in {name} alone, as "
        f"data.mono.{language}{budget}. They need not be translated."
    )


def _format_fine_tuning_advice(fine_tuning: FineTuning, languages: list[str]) -> str:
    model_name, sentences = advise_pretrained_model(languages)
    settings = [f"pretrained: {model_name}"]
    settings += ["recipe: auto"] if fine_tuning.needs_auto_recipe else []
    settings += [f"a budget of {fine_tuning.budget} on this hardware"] if fine_tuning.budget else []
    return " ".join([f"Fine-tune a pretrained model, with {' and '.join(settings)}.", *sentences])


def _list_apertium_recommendations(*, has_corrections: bool) -> list[str]:
    extend_dev = (
        "Add pairs to the files that dev comes from, spelled as you want. Corrections to Apertium learn from dev."
    )
    extend_dictionary = "Add the words that Apertium lacks or gets wrong to its language pair."
    return [extend_dev, extend_dictionary] if has_corrections else [extend_dictionary]
