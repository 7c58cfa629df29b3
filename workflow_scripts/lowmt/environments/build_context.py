"""Write the build context of a container image: a Dockerfile, and this installation of lowmt as a source tree."""

import json
import shutil
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory

from jinja2 import Template
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

import lowmt
from lowmt.errors import LowmtError
from lowmt.places import ROOT, WORKFLOW_FILE_PATTERNS

MODULE_DIRECTORY = Path(__file__).parent
PYPROJECT_TEMPLATE = """\
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "lowmt"
version = "{version}"
dependencies = {dependencies}

[project.scripts]
lowmt = "lowmt.cli.main:main"
"""


def write_build_context(output_directory: Path) -> None:
    """Create `output_directory`, which must be absent or empty, with all that `docker build` needs."""
    if output_directory.exists() and (not output_directory.is_dir() or any(output_directory.iterdir())):
        raise LowmtError(f"{output_directory} exists and is not an empty directory. Delete it, or name another.")
    with TemporaryDirectory() as temporary_directory:  # `output_directory` may be inside a directory that is copied
        context = Path(temporary_directory, "context")
        _write_source_tree(context / "source")
        shutil.copyfile(MODULE_DIRECTORY / "install_python.py", context / "install_python.py")
        (context / "Dockerfile").write_text(format_dockerfile(), encoding="utf-8")
        try:
            shutil.copytree(context, output_directory, dirs_exist_ok=True)
        except OSError as error:
            raise LowmtError(f"{output_directory} cannot be written ({error}). Name another directory.") from None


def format_dockerfile() -> str:
    # nmt comes first, which lowers the build's peak disk usage: its wheels take 3 GB until they are installed.
    paths = sorted(ROOT.glob("envs/*.yaml"), key=lambda path: (not path.stem.startswith("nmt"), path.stem))
    template = Template((MODULE_DIRECTORY / "Dockerfile.jinja").read_text(encoding="utf-8"), keep_trailing_newline=True)
    return template.render(
        version=lowmt.__version__,
        rattler_version=metadata.version("py-rattler"),
        environment_names=[path.stem for path in paths],
    )


def _write_source_tree(directory: Path) -> None:
    """Write a project that pip can install, with the layout of lowmt's wheel."""
    package = directory / "lowmt"
    shutil.copytree(MODULE_DIRECTORY.parent, package, ignore=shutil.ignore_patterns("__pycache__", "workflow_files"))
    for path in (path for pattern in WORKFLOW_FILE_PATTERNS for path in ROOT.glob(pattern)):
        destination = package / "workflow_files" / path.relative_to(ROOT)
        destination.parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if path.is_dir() else shutil.copyfile)(path, destination)
    dependencies = json.dumps(_list_pinned_dependencies(), indent=4)
    pyproject = PYPROJECT_TEMPLATE.format(version=lowmt.__version__, dependencies=dependencies)
    (directory / "pyproject.toml").write_text(pyproject, encoding="utf-8")


def _list_pinned_dependencies() -> list[str]:
    """Return lowmt's direct dependencies, each pinned to its installed version."""
    requirements = [Requirement(line) for line in metadata.requires("lowmt") or []]
    requirements = [
        requirement for requirement in requirements if not requirement.marker or requirement.marker.evaluate()
    ]
    for requirement in requirements:
        requirement.specifier = SpecifierSet(f"=={metadata.version(requirement.name)}")
    return list(map(str, requirements))
