import tomllib
from collections import defaultdict

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from lowmt.environments.versions import read_library_versions, read_pip_requirements
from lowmt.places import ROOT

ENVIRONMENTS = {path.stem: read_pip_requirements(path) for path in ROOT.glob("envs/*.yaml")}


def test_each_library_has_one_version_in_all_environments_and_pyproject():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    project_requirements = map(Requirement, [*project["project"]["dependencies"], *project["dependency-groups"]["dev"]])
    versions = defaultdict(set)
    for requirements in [project_requirements, *ENVIRONMENTS.values()]:
        for requirement in requirements:
            lower_bounds = (bound.version for bound in requirement.specifier if bound.operator in {"==", ">="})
            versions[canonicalize_name(requirement.name)].update(map(Version, lower_bounds))
    assert len(versions) > 10
    assert {name: pinned_versions for name, pinned_versions in versions.items() if len(pinned_versions) > 1} == {}


def test_each_environment_pins_every_library_exactly():
    for requirements in ENVIRONMENTS.values():
        assert {tuple(bound.operator for bound in entry.specifier) for entry in requirements} == {("==",)}


def test_nmt_cuda_is_identical_to_nmt_so_that_they_share_one_environment():
    assert (ROOT / "envs/nmt-cuda.yaml").read_bytes() == (ROOT / "envs/nmt.yaml").read_bytes()


def test_read_library_versions_includes_source_builds_and_the_workflow_but_no_test_library():
    versions = read_library_versions()
    assert {"faiss-cpu", "langcodes", "torch", "kenlm", "snakemake", "mtdata"} <= versions.keys()
    assert (versions["fairseq"], versions.get("pytest")) == ("0.12.2", None)
