import os

import pytest


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs all that the tests need except a GPU, so there any other skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("LOWMT_NO_SKIPS") and "no GPU" not in str(report.longrepr):
        report.outcome = "failed"
    return report
