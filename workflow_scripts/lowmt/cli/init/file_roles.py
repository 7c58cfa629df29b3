"""Classify a user's files as training pairs, dev sets, test sets or monolingual text."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lowmt.cli.init.script_subtags import check_single_script, join_script_subtags, remove_redundant_scripts
from lowmt.data.archives import DECOMPRESSORS
from lowmt.data.formats import FORMATS_BY_SUFFIX
from lowmt.data.language_detection import parse_language, read_labeled_languages
from lowmt.data.readers.labels import SOURCE_WORDS, TARGET_WORDS, score_label_match
from lowmt.data.sources import Source, SourceFile
from lowmt.errors import LowmtError

ROLE_PATTERNS = {
    "test": r"(news|dev|my)?(test|tst|eval)(s|set|data)?\d*",
    "dev": r"(news|my)?(dev|val|valid|validation)(set|data)?\d*",
}
SIDE_WORDS = SOURCE_WORDS | TARGET_WORDS
FORMAT_SUFFIXES = {*FORMATS_BY_SUFFIX, *DECOMPRESSORS, ".zip", ".txt"}


class ClassifiedSource(NamedTuple):
    role: str  # a key of the config's `data`
    key: str  # a language pair, or one language
    source: Source


def classify_files(files: Sequence[SourceFile], requested_languages: list[str]) -> list[ClassifiedSource]:
    """Group `files` into sources and assign their roles. `requested_languages` is a pair, or empty to detect it."""
    sources, files_by_stem = list[Source](), defaultdict[tuple[str, ...], list[SourceFile]](list)
    file_languages = {}
    for file in files:
        words, labeled_languages = _split_file_name(file.path), read_labeled_languages(file)
        name_languages = list(dict.fromkeys(filter(None, (parse_language(word, []) for word in words))))
        file_languages[file.label] = labeled_languages or name_languages
        if labeled_languages is None:
            stem, language = _extract_language(file, words, requested_languages)
            files_by_stem[stem].append(file.model_copy(update={"language": language}))
        elif len(labeled_languages) == 1:
            labeled_file = file.model_copy(update={"language": labeled_languages[0]})
            sources.append(Source(config_key="", languages=labeled_languages, files=[labeled_file]))
        else:
            languages = requested_languages or _require_pair(file, file_languages[file.label])
            sources.append(Source(config_key="", languages=languages, files=[file]))
    check_single_script(file_languages, requested_languages)
    pivot_language = (requested_languages or ["en"])[0]
    for group in files_by_stem.values():
        pivot_file, *other_files = sorted(
            group, key=lambda file: not score_label_match(str(file.language), pivot_language)
        )
        for sides in [[pivot_file, other_file] for other_file in other_files] or [[pivot_file]]:
            sources.append(Source(config_key="", languages=[str(file.language) for file in sides], files=sides))
    return _assign_roles(sources if requested_languages else remove_redundant_scripts(sources))


def _split_file_name(path: Path) -> list[str]:
    """Return the words of a file name in lower case, without its format suffixes."""
    while path.suffix.lower() in FORMAT_SUFFIXES:
        path = path.with_suffix("")
    return join_script_subtags(re.split(r"[\s._-]+", path.name.casefold()))


def _extract_language(file: SourceFile, words: list[str], candidates: list[str]) -> tuple[tuple[str, ...], str]:
    """Split a file name's `words` into a stem, which parallel files share, and the last language that they name."""
    for index in reversed(range(len(words))):
        if language := parse_language(words[index], candidates):
            stem_words = [word for word in words[:index] + words[index + 1 :] if word not in SIDE_WORDS]
            return (str(file.path.parent), *stem_words), language
    raise LowmtError(
        f"Cannot determine the language of {file.label}. Put its code in the file name, as in `train.en` or "
        "`news.kha.txt`. For a custom code, also give `--languages en,xyz`."
    )


def _require_pair(file: SourceFile, languages: list[str]) -> list[str]:
    if len(languages) != 2:
        problem = f"names {', '.join(languages)}" if languages else "has no header that names its languages"
        raise LowmtError(f"{file.label} {problem}. Select two, in column order, as in `--languages en,kha`.")
    return languages


def _assign_roles(sources: list[Source]) -> list[ClassifiedSource]:
    use_directory = len({source.files[0].path.parent for source in sources}) > 1
    roles = [(source, _infer_role(source, use_directory=use_directory)) for source in sources]
    pair_keys: dict[frozenset[str], str] = {}
    for source, role in roles:
        if len({*source.languages}) == 2 and role == "train":
            pair_keys.setdefault(frozenset(source.languages), "-".join(source.languages))
    if not pair_keys:
        raise LowmtError(
            "These files contain no training pairs. Give a table with a column for each language, or two files whose "
            "names differ only in the language, such as `train.en` and `train.kha`. A file with `dev` or `test` in "
            "its name is not used for training."
        )
    classified = []
    for source, role in roles:
        keys = [key for languages, key in pair_keys.items() if languages >= {*source.languages}]
        if not keys:
            raise LowmtError(
                f"{source.label} seems to be in {' and '.join(source.languages)}, and the training pairs are "
                f"{', '.join(pair_keys.values())}. Omit it, or give `--languages`."
            )
        if len(source.languages) == 2:
            classified.append(ClassifiedSource(role, keys[0], source))
        elif role == "train":
            classified.append(ClassifiedSource("mono", source.languages[0], source))
        else:  # a set without references can only be translated
            classified += (ClassifiedSource("test", key, source) for key in keys)
    _check_test_languages([entry for entry in classified if entry.role == "test"])
    return classified


def _check_test_languages(test_sets: list[ClassifiedSource]) -> None:
    """Raise an error if a pair's test set would mix files with and without references."""
    for _, key, source in test_sets:
        if len(source.languages) == 1 and any(
            other.key == key and other.source.languages != source.languages for other in test_sets
        ):
            raise LowmtError(
                f"{source.label} is only in {source.languages[0]}, so it cannot be combined with the other test "
                "files. Omit it here, and add it to the config under `data.sets`."
            )


def _infer_role(source: Source, *, use_directory: bool) -> str:
    """Infer the role from the file's name and, with `use_directory`, from its directory's name."""
    path = source.files[0].path
    words = [*_split_file_name(path), *([path.parent.name.casefold()] if use_directory else [])]
    roles = (role for word in words for role, pattern in ROLE_PATTERNS.items() if re.fullmatch(pattern, word))
    return next(roles, "train")
