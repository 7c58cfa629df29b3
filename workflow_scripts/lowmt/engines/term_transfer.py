"""Move the placeholders of terms from a line's second translation into its first.

A placeholder hides a word from the engine, so the rest of the second translation tends to be worse than the first.
"""

from collections import Counter
from collections.abc import Collection
from difflib import SequenceMatcher

from lowmt.engines.glossary import compute_token_keys
from lowmt.engines.spans import find_spans

MAX_WORD_COUNT = 500  # the comparison takes quadratic time


def transfer_placeholders(source: str, plain: str, masked: str, placeholders: Collection[str]) -> str:
    """Return the translation `plain`, with those of its differences from `masked` that have one of `placeholders`.

    Return `masked` if that would lose or repeat a protected span, or anything else that both copy from `source`.
    """
    plain_words, masked_words, words = plain.split(" "), masked.split(" "), list[str]()
    if max(len(plain_words), len(masked_words)) > MAX_WORD_COUNT:
        return masked
    matcher = SequenceMatcher(None, plain_words, masked_words, autojunk=False)
    for _, plain_start, plain_stop, masked_start, masked_stop in matcher.get_opcodes():
        replacement = masked_words[masked_start:masked_stop]
        has_placeholder = any(placeholder in word for word in replacement for placeholder in placeholders)
        words += replacement if has_placeholder else plain_words[plain_start:plain_stop]
    merged = " ".join(words)
    *input_counts, merged_counts = (
        Counter(compute_token_keys(text)).items() for text in (source, plain, masked, merged)
    )
    keeps_tokens = set.intersection(*map(set, input_counts)) <= merged_counts
    return merged if keeps_tokens and _list_span_texts(merged) == _list_span_texts(masked) else masked


def _list_span_texts(text: str) -> list[str]:
    return [span.text for span in find_spans(text)]
