"""How well an export follows a glossary and places inline tags. Usage: terminology.py $DATA [demo | manipuri]

The terms are pairs of words that co-occur in the dev set's sources and references.
"""

import csv
import time
from collections import Counter
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import regex
from ruamel.yaml import YAML
from sacrebleu.metrics.chrf import CHRF

from harness import Project, build_indic_config, run_benchmarks
from lowmt import Translator
from lowmt.places import ROOT
from robustness import iterate_exports

MIN_TERM_CHARACTERS, MIN_ROW_COUNT, MAX_ROW_FRACTION, MIN_DICE = 4, 2, 0.02, 0.6
WORD_PATTERN = regex.compile(r"(?<![%\w])[^\W\d_]+(?!\w)")
LARGE_ROW_COUNT = 100_000
CHRF_METRIC = CHRF(word_order=2)


def benchmark_demo(_: Path, directory: Path) -> None:
    _measure_exports(Project(directory, YAML(typ="safe").load(ROOT / "config/config.yaml")))


def benchmark_manipuri(data_directory: Path, directory: Path) -> None:
    _measure_exports(Project(directory, build_indic_config(data_directory, "mni") | {"budget": "10m"}))


def _measure_exports(project: Project) -> None:
    for export, sources, references in iterate_exports(project, "dev"):
        for measure in (measure_glossary, measure_tags, measure_large_files):
            print(export.name, measure(export, sources, references))


def extract_terms(sources: list[str], references: list[str]) -> dict[str, str]:
    """Pair infrequent words one to one, by the Dice coefficient of the rows that they occur in."""
    sides = [
        [{word for word in _list_words(text) if len(word) >= MIN_TERM_CHARACTERS} for text in side]
        for side in (sources, references)
    ]
    source_counts, target_counts = (Counter(word for words in side for word in words) for side in sides)
    pair_counts = Counter(pair for row in zip(*sides, strict=True) for pair in product(*row))
    scores = {
        (source, target): 2 * count / (source_counts[source] + target_counts[target])
        for (source, target), count in pair_counts.items()
        if count >= MIN_ROW_COUNT and source_counts[source] <= MAX_ROW_FRACTION * len(sources)
    }
    terms, used_targets = dict[str, str](), set[str]()
    for source, target in sorted(scores, key=lambda pair: (-scores[pair], pair)):
        if scores[source, target] >= MIN_DICE and source not in terms and target not in used_targets:
            terms[source] = target
            used_targets.add(target)
    return terms


def measure_glossary(export: Path, sources: list[str], references: list[str]) -> dict[str, float]:
    """Return the percentage of terms that appear, chrF++, and the recall of the references' other words."""
    terms, figures = extract_terms(sources, references), {}
    expected = [{terms[word] for word in _list_words(source) if word in terms} for source in sources]
    other_words = [
        Counter(word for word in _list_words(text) if word not in row)
        for text, row in zip(references, expected, strict=True)
    ]
    with TemporaryDirectory() as directory:
        for name, paths in {"plain": [], "glossary": [_write_pairs(Path(directory), [*terms.items()])]}.items():
            with Translator(export, glossary=paths) as translator:
                outputs = translator.translate(sources)
            words = [Counter(_list_words(output)) for output in outputs]
            pairs = [(term, row_words) for row, row_words in zip(expected, words, strict=True) for term in row]
            found_count = sum(any(word.startswith(term) for word in row_words) for term, row_words in pairs)
            recalled_count = sum((left & right).total() for left, right in zip(words, other_words, strict=True))
            figures |= {
                f"{name}_terms_percent": 100 * found_count / len(pairs),
                f"{name}_without_ending_percent": 100
                * sum(term in row_words for term, row_words in pairs)
                / len(pairs),
                f"{name}_chrf": CHRF_METRIC.corpus_score(outputs, [references]).score,
                f"{name}_other_words_percent": 100 * recalled_count / sum(map(Counter.total, other_words)),
            }
    return {"entries": len(terms), "occurrences": len(pairs)} | {
        name: round(value, 1) for name, value in figures.items()
    }


def measure_tags(export: Path, sources: list[str], references: list[str]) -> dict[str, float]:
    """Put tags around one term of each source. Of the outputs that have its translation, count those that tag it."""
    terms = extract_terms(sources, references)
    rows = [*_tag_terms(sources, references, terms)]
    with Translator(export) as translator:
        plain, tagged = (translator.translate(row[index] for row in rows) for index in (0, 1))
    stripped = [regex.sub("</?g1>", "", output) for output in tagged]
    contents = [
        (term, _list_words(output.partition("<g1>")[2].partition("</g1>")[0]))
        for (*_, term), output, text in zip(rows, tagged, stripped, strict=True)
        if term in _list_words(text)
    ]
    plain_score, score = (
        CHRF_METRIC.corpus_score(texts, [[row[2] for row in rows]]).score for texts in (plain, stripped)
    )
    return {
        "judged_lines": len(contents),
        "enclosed_percent": round(100 * sum(term in words for term, words in contents) / len(contents), 1),
        "enclosed_alone_percent": round(100 * sum(words == [term] for term, words in contents) / len(contents), 1),
        "chrf_change": round(score - plain_score, 1),
    }


def measure_large_files(export: Path, sources: list[str], references: list[str]) -> dict[str, float]:
    """Return the CPU seconds to load and to translate, with `LARGE_ROW_COUNT` entries that match no line."""
    figures, pairs = {}, [*zip(sources, references, strict=True)]
    sentences = [
        (f"{pairs[index % len(pairs)][0]} {index}", pairs[index % len(pairs)][1]) for index in range(LARGE_ROW_COUNT)
    ]
    terms = [(f"{source.split()[0]} x{index}", target.split()[0]) for index, (source, target) in enumerate(sentences)]
    with TemporaryDirectory() as directory:
        for name, entries in {"plain": [], "memory": sentences, "glossary": terms}.items():
            options = {name: _write_pairs(Path(directory), entries)} if entries else {}
            start = time.process_time()
            with Translator(export, threads=1, **options) as translator:
                figures[f"{name}_load_seconds"] = round((loaded := time.process_time()) - start, 2)
                translator.translate(sources)
                figures[f"{name}_translate_seconds"] = round(time.process_time() - loaded, 2)
    return figures


def _tag_terms(sources: list[str], references: list[str], terms: dict[str, str]) -> Iterator[tuple[str, ...]]:
    for source, reference in zip(sources, references, strict=True):
        if matches := [match for match in WORD_PATTERN.finditer(source) if match[0].lower() in terms]:
            match = matches[len(matches) // 2]
            tagged = f"{source[: match.start()]}<g1>{match[0]}</g1>{source[match.end() :]}"
            yield source, tagged, reference, terms[match[0].lower()]


def _list_words(text: str) -> list[str]:
    return WORD_PATTERN.findall(text.lower())


def _write_pairs(directory: Path, pairs: list[tuple[str, str]]) -> Path:
    with (path := directory / "entries.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(pairs)
    return path


if __name__ == "__main__":
    run_benchmarks(benchmark_demo, benchmark_manipuri)
