"""Command-line arguments that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError


def add_directory_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-d", "--directory", default=".", metavar="DIR", help="the run directory (default: the current directory)"
    )


def add_encoding_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--encoding", type=parse_encoding, default="utf-8", help="the input encoding (default: utf-8)")


def parse_encoding(name: str) -> str:
    from lowmt.config.data_schema import validate_encoding

    try:
        return validate_encoding(name)
    except ValueError as error:
        raise ArgumentTypeError(error) from None


def parse_positive_integer(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise ArgumentTypeError(f"`{text}` is not a positive integer.")
    return int(text)


def add_translator_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--threads", type=parse_positive_integer, metavar="N", help="default: all cores")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu", help="default: cpu")
    for flag, content in {"--memory": "approved translations", "--glossary": "terms that must be used"}.items():
        parser.add_argument(flag, action="append", default=[], metavar="FILE", help=f"{content}; may be repeated")
