"""`lowmt datasets`: list the dataset ids that a config can use for a language pair or a language."""

import re
from argparse import ArgumentParser, Namespace

from lowmt.config.identifiers import LANGUAGE
from lowmt.data.datasets.dataset import DATASET_SCHEME
from lowmt.errors import LowmtError
from lowmt.languages import split_languages


def add_arguments(parser: ArgumentParser) -> None:
    parser.description = "List the ids of the public datasets that lowmt can read. This uses no network."
    parser.add_argument("languages", metavar="LANGUAGES", help="a pair such as es-ast, or ast for monolingual datasets")
    parser.add_argument("--urls", action="store_true", help="also print each dataset's URLs, separated by tabs")


def run_command(arguments: Namespace) -> None:
    from lowmt.data.datasets.listing import list_datasets

    key = arguments.languages
    if not re.fullmatch(f"{LANGUAGE}(-{LANGUAGE})?", key):
        raise LowmtError(f"`{key}` is neither a pair such as `es-ast` or `en-pt_BR`, nor a language such as `ast`.")
    if not (datasets := list_datasets(split_languages(key))):
        raise LowmtError(f"mtdata has no dataset for {key} that lowmt can read. Check that the codes are ISO 639.")
    for dataset in datasets:
        print(DATASET_SCHEME + dataset.id, *(dataset.urls if arguments.urls else ()), sep="\t")
