import subprocess
import sys
from pathlib import Path

import pytest

from lowmt.cli.main import COMMANDS, parse_arguments
from lowmt.errors import LowmtError

LIST_IMPORTS = """
import contextlib, io, sys
from lowmt.cli.main import main
with contextlib.suppress(SystemExit), contextlib.redirect_stdout(io.StringIO()):
    main()
print(*sys.modules)
"""


def list_imported_modules(*arguments):
    return set(subprocess.check_output([sys.executable, "-c", LIST_IMPORTS, *arguments], text=True).split())


def test_help_imports_no_command_and_no_third_party_library():
    modules = list_imported_modules("--help")
    lowmt_modules = {name for name in modules if name.startswith("lowmt")}
    assert lowmt_modules == {"lowmt", "lowmt.cli", "lowmt.cli.main", "lowmt.errors"}
    assert modules.isdisjoint({"numpy", "pydantic", "polars", "packaging"})


def test_translate_imports_neither_the_workflow_nor_other_commands():
    modules = list_imported_modules("translate", "missing_export")
    assert "lowmt.cli.translate" in modules
    assert modules.isdisjoint({"lowmt.workflow", "lowmt.planning", "lowmt.cli.run", "snakemake", "torch", "rattler"})


@pytest.mark.parametrize("name", COMMANDS)
def test_parse_arguments_prints_help_of_each_command(name, capsys):
    with pytest.raises(SystemExit, match="0"):
        parse_arguments([name, "--help"])
    assert f"lowmt {name}" in capsys.readouterr().out


def test_parse_arguments_collects_unknown_arguments_for_snakemake():
    arguments = parse_arguments(["run", "my.yaml", "data", "-d", "run", "--no", "-n"])
    assert (arguments.directory, arguments.no_train) == ("run", False)
    assert arguments.extra_arguments == ["data", "--no", "-n"]


def test_parse_arguments_rejects_unknown_arguments_of_other_commands(capsys):
    with pytest.raises(SystemExit, match="2"):
        parse_arguments(["clean", "--force"])
    assert "unrecognized arguments: --force" in capsys.readouterr().err


@pytest.mark.parametrize("path", ["models/baseline/shared", "models/baseline", "models/baseline_1/shared/model.pt"])
def test_fairseq_suggests_existing_models_for_a_path_without_one(path):
    Path("models/baseline_1/shared").mkdir(parents=True)
    Path("models/baseline_1/shared/model.json").touch()
    arguments = parse_arguments(["fairseq", "dictionary", path])
    with pytest.raises(LowmtError, match=r"The nearest models are: models/baseline_1/shared\.$"):
        arguments.run_command(arguments)
