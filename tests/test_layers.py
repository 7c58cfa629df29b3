"""The dependency rules of the library, as docs/development.md states them."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

LIBRARY = Path(__file__).parents[1] / "workflow_scripts/lowmt"
# From the top. A package imports only from its own layer and those below it.
LAYERS = [
    {"cli", "server"},
    {"planning"},
    {"workflow"},
    {"export", "report"},
    {"documents", "evaluation"},
    {"engines"},
    {"training", "decoding"},
    {"models"},
    {"filters", "tokenization"},
    {"data"},
    {"config", "environments"},
    {"storage"},
    {"errors", "languages", "logs", "places", "progress"},
]
DEPTHS = {package: depth for depth, layer in enumerate(LAYERS) for package in layer}


def list_imports(path):
    nodes = list(ast.walk(ast.parse(path.read_text())))
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    return names + [
        f"{node.module}.{alias.name}" for node in nodes if isinstance(node, ast.ImportFrom) for alias in node.names
    ]


IMPORTS = {
    path.relative_to(LIBRARY): list_imports(path) for path in LIBRARY.rglob("*.py") if path != LIBRARY / "__init__.py"
}


def get_package(path):
    return Path(path.parts[0]).stem


def test_every_package_has_a_layer():
    assert {*map(get_package, IMPORTS)} == DEPTHS.keys()


def test_no_module_imports_from_a_higher_layer():
    violations = [
        (str(path), name)
        for path, names in IMPORTS.items()
        for name in names
        if name.startswith("lowmt.") and DEPTHS.get(name.split(".")[1], -1) < DEPTHS[get_package(path)]
    ]
    assert violations == []


def test_only_its_checkpoints_commands_and_loading_import_fairseq():
    importers = [str(path) for path, names in IMPORTS.items() if any(name.split(".")[0] == "fairseq" for name in names)]
    assert sorted(importers) == [
        f"models/transformer/fairseq_{name}.py" for name in ("checkpoints", "commands", "loading")
    ]


@pytest.mark.parametrize("module", ["lowmt.planning.run", "lowmt.cli.main"])
def test_entry_point_imports_no_heavy_library(module):
    program = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert module in loaded
    assert {"polars", "numpy", "torch", "ctranslate2", "sacrebleu", "sentencepiece"}.isdisjoint(loaded)
