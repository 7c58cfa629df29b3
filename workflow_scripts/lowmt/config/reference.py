"""Generate config/README.md and config/schema.json. Run `python -m lowmt.config.reference` after changing a key."""

import json
from pathlib import Path
from typing import Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from lowmt.config import data_schema, schema
from lowmt.config.loading import CONFIG_DIRECTORY
from lowmt.config.settings import Rules, Settings, Subwords, Threshold, Training

INTRODUCTION = """\
# Config reference

A config needs only `directions` and `data.train`. [docs/data.md](../docs/data.md) and
[docs/recipes.md](../docs/recipes.md) explain the keys by example, and [examples/](examples) holds whole configs.
Relative paths start at the config file's directory. An unknown key is an error.

This page and [schema.json](schema.json), which editors can check a config against, are generated from the code.
"""
SECTIONS: dict[str, type[Settings]] = {
    "Top level": schema.Config,
    "`data`": data_schema.DataConfig,
    "A source, in its long form": data_schema.SourceEntry,
    "`corpora.<name>`": schema.CorpusNode,
    "The filter `rules`": Rules,
    "The filters `language`, `perplexity`, `alignment` and `labse`": Threshold,
    "`vocabularies.<name>`": schema.VocabularyNode,
    "`models.<name>`": schema.ModelNode,
    "`systems.<name>`": schema.SystemNode,
    "`systems.<name>.knn`": schema.KnnNode,
    "`metrics`": schema.MetricsConfig,
    "`hardware`": schema.HardwareConfig,
}


def generate_files() -> dict[Path, str]:
    page = [INTRODUCTION]
    for title, settings in SECTIONS.items():
        rows = [_format_row(name, field) for name, field in settings.model_fields.items()]
        page.append("\n".join([f"## {title}\n", "| Key | Default | Meaning |", "|---|---|---|", *rows, ""]))
        if issubclass(settings, Subwords | Training):
            page.append("Values in [sizes.yaml](sizes.yaml) replace these defaults.\n")
    return {
        CONFIG_DIRECTORY / "README.md": "\n".join(page),
        CONFIG_DIRECTORY / "schema.json": json.dumps(_build_json_schema(), indent=1) + "\n",
    }


def _build_json_schema() -> dict[str, object]:
    json_schema = schema.Config.model_json_schema()
    # A required key may come from the recipe, so a config alone need not have it.
    json_schema["required"] = ["directions", "data"]
    for name, definition in json_schema["$defs"].items():
        if name.endswith("Node"):
            definition.pop("required", None)
            definition["type"] = ["object", "null"]
    return json_schema


def _format_row(name: str, field: FieldInfo) -> str:
    has_default = isinstance(field.default, str | int | float | bool | list)
    default = f"`{json.dumps(field.default).strip('"')}`" if has_default else ""
    choices = ", ".join(f"`{choice}`" for choice in _list_literal_values(field.annotation))
    description = " ".join(filter(None, [choices and f"One of {choices}.", field.description]))
    return f"| `{field.alias or name}` | {default} | {description} |"


def _list_literal_values(annotation: object) -> list[str]:
    annotation = getattr(annotation, "__value__", annotation)
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    options = get_args(annotation)
    return [choice for option in options if type(None) in options for choice in _list_literal_values(option)]


if __name__ == "__main__":
    for path, text in generate_files().items():
        path.write_text(text, encoding="utf-8")
