"""Real jobs in the file system that the steps of `lowmt container`'s Dockerfile create."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from commands import read_scores, run_command
from papers import DEV, RESULTS, TRAIN, write_project
from root_file_system import run_as_user, run_dockerfile

CONFIG = "recipe: baseline\ncorpora: {clean: {filters: [rules, {perplexity: {keep: 0.9}}]}}"
USER_ID = 4242  # without an account in the image


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    if os.geteuid() or not shutil.which("debootstrap"):
        pytest.exit("This test needs root, and: apt install debootstrap")
    directory = tmp_path_factory.mktemp("image")
    try:
        run_command("lowmt", "container", directory / "context")
        run_dockerfile(directory / "context", directory / "root")
        yield directory / "root"
    finally:
        shutil.rmtree(directory)


def test_image_filters_trains_and_translates_read_only_as_other_user_without_network(root):
    write_project(CONFIG)
    Path("dev.en").write_text("".join(f"{source}\n" for source, _ in DEV))
    os.chown(home := Path.cwd(), USER_ID, USER_ID)
    for command in ("fetch", "run"):
        run_as_user(root, USER_ID, home, "lowmt", command, "my.yaml", "-d", "my run")
    assert np.load(RESULTS / "filters/perplexity/en-xx/train/0.npy").size >= len(TRAIN)
    assert float(read_scores(RESULTS)["final", "en-xx", "test"]["chrf"]) > 50

    run_as_user(root, USER_ID, home, "lowmt", "translate", RESULTS / "export/en-xx", "dev.en", "-o", "dev.xx")
    assert Path("dev.xx").read_text() == (RESULTS / "translations/final/en-xx/dev.txt").read_text()
