"""`HubModel` with the real huggingface_hub client, against a small hub server on the loopback interface."""

import hashlib
import json
import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest

PINNED_COMMIT, LATEST_COMMIT = "c" * 40, "d" * 40
FILES = {"model.safetensors": b"weights", "head.safetensors": b"head", "model.py": b"code"}
EXPECTED_FILES = {"model.safetensors": b"weights", "head.safetensors": b"head"}
SCRIPT_TEMPLATE = f"""
from lowmt.storage.hub import HubModel
model = HubModel("some/model", "{PINNED_COMMIT}", ("*.safetensors",))
{{}}
print(model.get_snapshot_directory())
"""
pytestmark = pytest.mark.slow


class HubHandler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.request_paths.append(self.path)
        body = self.get_body()
        self.send_response(404 if self.path.rpartition("/")[2] in self.server.unavailable_files else 200)
        self.send_header("ETag", f'"{hashlib.sha1(body).hexdigest()}"')
        self.send_header("X-Repo-Commit", PINNED_COMMIT if PINNED_COMMIT in self.path else LATEST_COMMIT)
        self.send_header("Content-Length", len(body))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.get_body())

    def get_body(self):
        if "/resolve/" in self.path:
            return FILES[self.path.rpartition("/")[2]] if PINNED_COMMIT in self.path else b"another revision"
        tree = [{"type": "file", "path": name, "size": len(data), "oid": "1"} for name, data in FILES.items()]
        return json.dumps(tree if "/tree/" in self.path else {"id": "some/model", "sha": LATEST_COMMIT}).encode()


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), HubHandler) as server:
        server.request_paths, server.unavailable_files = [], set()
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def run_client(hub, statement="model.fetch()", **variables):
    """Run `statement` in a new process, because huggingface_hub reads its environment variables on import."""
    variables |= {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "no_proxy": "127.0.0.1"}
    variables |= {"LOWMT_CACHE": str(Path.cwd()), "HF_HOME": "hub", "HF_TOKEN": ""}
    command = [sys.executable, "-c", SCRIPT_TEMPLATE.format(statement)]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, check=False)


def read_snapshot(process):
    assert process.returncode == 0, process.stderr
    directory = Path(process.stdout.strip())
    assert directory.is_relative_to(Path("models").resolve())
    return {path.name: path.read_bytes() for path in directory.iterdir()}


@pytest.mark.parametrize("timeout_seconds", [10, 10**12])
def test_fetch_downloads_matching_files_of_the_pinned_revision(hub, timeout_seconds):
    assert read_snapshot(run_client(hub, HF_HUB_ETAG_TIMEOUT=str(timeout_seconds))) == EXPECTED_FILES


def test_fetch_sends_no_request_for_a_cached_model(hub):
    run_client(hub)
    hub.request_paths.clear()
    assert read_snapshot(run_client(hub)) == EXPECTED_FILES
    assert hub.request_paths == []


def test_interrupted_download_is_rejected_until_fetch_completes_it(hub):
    hub.unavailable_files.add("head.safetensors")
    assert "cannot be fetched from the model hub, which returned HTTP 404. Check" in run_client(hub).stderr
    assert "LowmtError: some/model is missing or incomplete" in run_client(hub, "pass").stderr
    assert "Run `lowmt fetch` with a network" in run_client(hub, HF_HUB_OFFLINE="1").stderr
    hub.unavailable_files.clear()
    assert read_snapshot(run_client(hub)) == EXPECTED_FILES
