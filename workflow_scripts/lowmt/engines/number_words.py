"""Find the numbers that a sentence writes without digits."""

import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise

import regex

VALUES = [*range(20), *range(20, 100, 10), 100, 1000, 10**6]
# One entry for each of `VALUES`, with its forms and ordinals. A word with any other value is followed by it.
WORDS_BY_LANGUAGE = {
    "en": "zero one/first/once two/second/twice three/third four/fourth five/fifth six/sixth seven/seventh eight/eighth"
    " nine/ninth ten/tenth eleven/eleventh twelve/twelfth/dozen thirteen fourteen fifteen sixteen seventeen eighteen"
    " nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million"
    " lakh=100000 crore=10000000 billion=1000000000",
    "es": "cero un/uno/una/primer/primero/primera dos/segundo/segunda tres/tercer/tercero/tercera cuatro/cuarto"
    " cinco/quinto seis siete ocho nueve diez once doce trece catorce quince dieciséis diecisiete dieciocho diecinueve"
    " veinte treinta cuarenta cincuenta sesenta setenta ochenta noventa cien/ciento mil millón/millones"
    " veintiún/veintiuno/veintiuna=21 veintidós=22 veintitrés=23 veinticuatro=24 veinticinco=25 veintiséis=26"
    " veintisiete=27 veintiocho=28 veintinueve=29 doscientos/doscientas=200 trescientos/trescientas=300"
    " cuatrocientos/cuatrocientas=400 quinientos/quinientas=500 seiscientos/seiscientas=600"
    " setecientos/setecientas=700 ochocientos/ochocientas=800 novecientos/novecientas=900",
}
CONJUNCTIONS = {"and", "y"}
ROMAN_VALUES = {"I": 1, "V": 5, "X": 10, "L": 50}
ROMAN_PATTERN = regex.compile(r"\b(?=[IVXL]{2})(?:XL|L?X{0,3})(?:IX|IV|V?I{0,3})\b")
TOKEN_PATTERN = regex.compile(r"[\p{LC}\p{M}]+|[^\s-]")


def count_spelled_numbers(text: str, language: str) -> Counter[int]:
    """Count the values of the number words, Roman numerals and numeral characters, such as `二十`, of `text`."""
    values_by_word = dict(_parse_words(WORDS_BY_LANGUAGE.get(language, "")))
    tokens = (token for token in TOKEN_PATTERN.findall(text.lower()) if token not in CONJUNCTIONS)
    values = (values_by_word.get(token, _get_character_value(token)) for token in tokens)
    counts = Counter(map(_parse_roman_numeral, ROMAN_PATTERN.findall(text)))
    for is_number, group in groupby(values, lambda value: value >= 0):
        if is_number:
            run = [*group]
            counts += Counter(run) | Counter([_compose_value(run)])
    return counts


def _parse_words(entries: str) -> Iterator[tuple[str, int]]:
    for index, entry in enumerate(entries.split()):
        words, _, value = entry.partition("=")
        yield from ((word, int(value or VALUES[index])) for word in words.split("/"))


def _get_character_value(token: str) -> int:
    """Return the integer that the single character `token` denotes, or -1."""
    value = unicodedata.numeric(token, -1.0) if len(token) == 1 and not token.isdecimal() else -1.0
    return int(value) if value.is_integer() else -1


def _compose_value(values: list[int]) -> int:
    """Return the value of consecutive number words: 2, 100, 5, 1000 is 205,000."""
    terms: list[int] = []
    for value in values:
        factor = 0
        while terms and terms[-1] < value and str(value).rstrip("0") == "1":
            factor += terms.pop()
        terms.append(value * (factor or 1))
    return sum(terms)


def _parse_roman_numeral(numeral: str) -> int:
    values = [ROMAN_VALUES[letter] for letter in numeral]
    return sum(-value if value < next_value else value for value, next_value in pairwise([*values, 0]))
