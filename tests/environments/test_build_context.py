import re
import sys
import tomllib
import zipfile
from importlib import metadata
from pathlib import Path

import pytest

from commands import BIN, run_command
from lowmt.environments.build_context import write_build_context
from lowmt.errors import LowmtError
from lowmt.places import ROOT

ENVIRONMENT_NAMES = [path.stem for path in ROOT.glob("envs/*.yaml")]


def read_tree(directory):
    paths = (path for path in Path(directory).rglob("*") if path.is_file())
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}


def test_write_build_context_includes_every_file_that_steps_need():
    write_build_context(Path("image"))
    dockerfile = Path("image/Dockerfile").read_text()
    assert {*re.findall(r"(?m)^COPY (\S+)", dockerfile), "Dockerfile"} == {
        path.name for path in Path("image").iterdir()
    }
    assert sorted(re.findall(r"lowmt setup --environment ([\w-]+)", dockerfile)) == sorted(ENVIRONMENT_NAMES)
    assert read_tree("image/source/lowmt/workflow_files/envs") == read_tree(ROOT / "envs")
    project = tomllib.loads(Path("image/source/pyproject.toml").read_text())["project"]
    assert f"snakemake=={metadata.version('snakemake')}" in project["dependencies"]


@pytest.mark.parametrize("name", ["image", "image/Dockerfile"])
def test_write_build_context_refuses_to_overwrite(name):
    Path("image").mkdir()
    Path("image/Dockerfile").write_text("FROM scratch")
    with pytest.raises(LowmtError, match=f"{name} exists and is not an empty directory"):
        write_build_context(Path(name))
    assert read_tree("image") == {"Dockerfile": b"FROM scratch"}


@pytest.mark.slow
def test_write_build_context_from_wheel_equals_context_from_checkout():
    write_build_context(Path("expected"))
    run_command(BIN / "uv", "build", "--wheel", "--out-dir", ".", ROOT)
    (wheel_path,) = Path().glob("*.whl")
    with zipfile.ZipFile(wheel_path) as wheel:
        wheel.extractall("site")
    program = "import lowmt.cli.main as cli; assert '/site/' in cli.__file__; cli.main()"
    run_command("env", f"PYTHONPATH={Path.cwd()}/site", sys.executable, "-c", program, "container", "actual")
    assert read_tree("actual") == read_tree("expected")
