"""How an export copes with text as people type it. Usage: robustness.py $DATA [demo | manipuri]

Each figure is chrF++ ignoring case, and its change from that of the plain sentences.
"""

import random
import re
from collections.abc import Iterator, Sequence
from itertools import batched
from pathlib import Path

import numpy as np
import polars as pl
from ruamel.yaml import YAML
from sacrebleu.metrics.chrf import CHRF

from harness import Project, build_indic_config, run_benchmarks
from lowmt import Translator
from lowmt.engines.spans import convert_digits
from lowmt.languages import split_languages
from lowmt.places import ROOT

SPANS = ["4827", "2027-01-09", "1.250,75", "https://example.org/a?id=42", "ana@example.org", "{name}", "😀", "Москва"]
NAMES = ["Fernández", "Okonkwo", "Larsson", "Yamamoto", "Whitaker", "Dubrovnik", "Mbeki", "Quispe"]
CHRF_METRIC = CHRF(word_order=2, lowercase=True)


def benchmark_demo(_: Path, directory: Path) -> None:
    _measure_exports(Project(directory, YAML(typ="safe").load(ROOT / "config/config.yaml")), "test")


def benchmark_manipuri(data_directory: Path, directory: Path) -> None:
    _measure_exports(Project(directory, build_indic_config(data_directory, "mni") | {"budget": "10m"}), "dev")


def _measure_exports(project: Project, set_name: str) -> None:
    for export, sources, references in iterate_exports(project, set_name):
        with Translator(export) as translator:
            print(export.name, measure_robustness(translator, sources, references))


def iterate_exports(project: Project, set_name: str) -> Iterator[tuple[Path, list[str], list[str]]]:
    """Run `project`, and yield each export with the sources and the references of its set `set_name`."""
    project.run()
    for job in project.load_plan().evaluate.values():
        if (job.system, job.references.name) == ("final", set_name):
            rows = project.read_rows(f"corpora/{job.references.id}/text.tsv")
            source, target = map(job.references.languages.index, split_languages(job.direction))
            yield (
                project.results / "export" / job.direction,
                [row[source] for row in rows],
                [row[target] for row in rows],
            )


def measure_robustness(translator: Translator, sources: list[str], references: list[str]) -> dict[str, float]:
    results = translator.translate_with_details(sources)
    plain = [result.translation for result in results]
    plain_score = _compute_chrf(plain, references)
    figures = {"plain": plain_score}
    for name, change in {
        "capitals": str.upper,
        "title_case": _convert_to_title_case,
        "typed": _convert_to_typed,
    }.items():
        changed = [
            re.sub(r"%\S+|[^%]+", lambda part, change=change: part[0] if part[0][0] == "%" else change(part[0]), text)
            for text in sources
        ]
        figures[name] = _compute_chrf(translator.translate(changed), references) - plain_score

    joined_references = _join_sentences(references)
    joined_score = _compute_chrf(translator.translate(_join_sentences(sources)), joined_references)
    figures["three_sentences"] = joined_score - _compute_chrf(_join_sentences(plain), joined_references)

    for name, choices in {"span": SPANS, "name": NAMES}.items():
        generator = random.Random(0)
        spans = [generator.choice(choices) for _ in sources]
        outputs = translator.translate([_insert_word(*pair, generator) for pair in zip(sources, spans, strict=True)])
        pairs = [(convert_digits(text, "0"), span) for text, span in zip(outputs, spans, strict=True)]
        figures[f"{name}_kept_percent"] = 100 * float(np.mean([text.count(span) == 1 for text, span in pairs]))
        without_spans = _compute_chrf([text.replace(span, "") for text, span in pairs], references)
        figures[f"around_{name}"] = without_spans - plain_score

    sentence_scores = [
        CHRF_METRIC.sentence_score(text, [reference]).score for text, reference in zip(plain, references, strict=True)
    ]
    table = pl.DataFrame({"confidence": [result.confidence for result in results], "chrf": sentence_scores}).sort(
        "confidence"
    )
    figures["confidence_spearman"] = table.select(pl.corr("confidence", "chrf", method="spearman")).item()
    figures["least_confident_quarter"] = table.head(len(table) // 4).select(pl.mean("chrf")).item()
    figures["most_confident_quarter"] = table.tail(len(table) // 4).select(pl.mean("chrf")).item()
    return {name: round(value, 2) for name, value in figures.items()}


def _compute_chrf(hypotheses: Sequence[str], references: Sequence[str]) -> float:
    """Return chrF++ with all digits in one script, which is how the inserted spans are compared."""
    sides = ([convert_digits(text, "0") for text in side] for side in (hypotheses, references))
    return CHRF_METRIC.corpus_score(next(sides), [next(sides)]).score


def _convert_to_title_case(text: str) -> str:
    return " ".join(word[:1].upper() + word[1:] for word in text.split(" "))


def _convert_to_typed(text: str) -> str:
    """Undo the lower-casing and tokenization of a corpus."""
    return re.sub(r" (?=[.,;:!?)।])|(?<=\() ", "", text[:1].upper() + text[1:])


def _join_sentences(sentences: Sequence[str]) -> list[str]:
    terminated = (text if text.endswith((".", "!", "?", "।")) else f"{text}." for text in sentences)
    return [" ".join(group) for group in batched(terminated, 3, strict=False)]


def _insert_word(text: str, word: str, generator: random.Random) -> str:
    words = text.split()
    words.insert(generator.randint(0, len(words)), word)
    return " ".join(words)


if __name__ == "__main__":
    run_benchmarks(benchmark_demo, benchmark_manipuri)
