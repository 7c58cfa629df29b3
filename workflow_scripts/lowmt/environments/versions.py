"""The versions of the libraries that a run uses."""

import re
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from ruamel.yaml import YAML

from lowmt.places import ROOT

WORKFLOW_LIBRARIES = ("mtdata", "snakemake")  # which run in lowmt's own environment
TEST_LIBRARIES = {"pytest"}
SOURCE_BUILD_PATTERN = r"pip download .* ([\w-]+)==([\w.]+)"  # in a post-deploy script


def read_pip_requirements(environment_path: Path) -> list[Requirement]:
    """Return the `pip:` section of the conda environment file at `environment_path`."""
    dependencies = YAML(typ="safe").load(environment_path)["dependencies"]
    return [Requirement(line) for entry in dependencies if isinstance(entry, dict) for line in entry["pip"]]


def read_library_versions() -> dict[str, str]:
    """Return the versions that the job environments pin with `==`, and those of `WORKFLOW_LIBRARIES`, by name."""
    versions = {
        requirement.name: specifier.version
        for path in ROOT.glob("envs/*.yaml")
        for requirement in read_pip_requirements(path)
        for specifier in requirement.specifier
        if specifier.operator == "==" and requirement.name not in TEST_LIBRARIES
    }
    for path in ROOT.glob("envs/*.post-deploy.sh"):
        versions.update(re.findall(SOURCE_BUILD_PATTERN, path.read_text(encoding="utf-8")))
    versions |= {name: metadata.version(name) for name in WORKFLOW_LIBRARIES}
    return dict(sorted(versions.items()))
