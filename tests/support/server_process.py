"""Run `lowmt serve` on a free loopback port."""

import os
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import httpx2

from commands import BIN
from lowmt.config.systems import SystemConfig
from lowmt.export.writing import write_export


class Server(NamedTuple):
    process: subprocess.Popen
    url: str
    client: httpx2.Client
    directory: Path

    def translate_text(self, text, source="bn", target="he", **fields):
        response = self.client.post("translate", json={"q": text, "source": source, "target": target, **fields})
        assert response.status_code == 200, response.text
        return response.json()["translatedText"]


def write_copy_export(direction, directory=Path()):
    """Write an export whose translation is its source, and return its path."""
    write_export("copy", SystemConfig(), direction, directory / direction)
    return directory / direction


@contextmanager
def start_server(*arguments, directory=Path(), bin_directory=BIN, **variables):
    command = [bin_directory / "lowmt", "serve", *arguments, "--port", "0", "--threads", "1"]
    environment = os.environ | {"LOWMT_API_KEY": ""} | variables
    with subprocess.Popen(command, cwd=directory, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = next(line.split()[2] + "/" for line in process.stdout if line.startswith("Serving at"))
            assert url.startswith("http://127.0.0.1:")
            with httpx2.Client(base_url=url, trust_env=False, timeout=60) as client:
                yield Server(process, url, client, directory)
        finally:
            process.terminate()


def wait_until(condition, timeout=30):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, f"the condition was still false after {timeout} seconds"
        time.sleep(0.02)
