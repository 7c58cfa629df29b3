"""Run a translation pipeline in a child process. Requests and responses are lines of JSON.

The child can have libraries that the caller lacks, and its process-wide settings cannot affect the caller.
"""

import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from pydantic import TypeAdapter

from lowmt.config.systems import SystemConfig
from lowmt.engines.base import BATCH_LINES
from lowmt.engines.loading import load_pipeline
from lowmt.engines.pipeline import Translation
from lowmt.environments.device import OPENMP_VARIABLES, DeviceType, require_device
from lowmt.errors import LowmtError

SETUP = TypeAdapter(tuple[SystemConfig, str, DeviceType, int])  # with the direction and the thread count
REQUEST = TypeAdapter(tuple[Sequence[str], bool])  # lines, and whether details are needed
RESPONSE: TypeAdapter[list[Translation] | str] = TypeAdapter(list[Translation] | str)  # or an error message
# The package's parent directory comes last in `sys.path`, since it may hold libraries built for another Python.
CHILD_PROGRAM = (
    f"import sys; sys.path.append(sys.argv[1]); import {__name__} as child; child.serve_requests(sys.argv[2])"
)
WARNING_FILTER = "ignore:resource_tracker"  # the child is killed, and Python would report cleaning up after it


class SubprocessPipeline:
    def __init__(self, system: SystemConfig, direction: str, device_type: DeviceType, threads: int) -> None:
        entry, interpreter = system.get_engine_entry(on_gpu=device_type == "cuda"), [sys.executable, "-P"]
        if not all(map(find_spec, entry.extra_modules)):
            from lowmt.environments.locations import get_environment_python

            interpreter = [str(get_environment_python(entry.environment)), "-I"]
        self.batch_lines = BATCH_LINES[device_type]
        setup = SETUP.dump_json((system, direction, device_type, threads)).decode()
        self.process = subprocess.Popen(
            [*interpreter, "-W", WARNING_FILTER, "-c", CHILD_PROGRAM, str(Path(__file__).parents[2]), setup],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=OPENMP_VARIABLES | os.environ | {"OMP_NUM_THREADS": str(threads)},
        )

    def translate(self, lines: Sequence[str], *, with_details: bool = False) -> list[Translation]:
        assert self.process.stdin
        assert self.process.stdout
        with suppress(BrokenPipeError):  # its last response says why it exited
            self.process.stdin.write(REQUEST.dump_json((list(lines), with_details)) + b"\n")
            self.process.stdin.flush()
        response = RESPONSE.validate_json(
            self.process.stdout.readline() or '"The translation process has exited unexpectedly."'
        )
        if isinstance(response, str):
            raise LowmtError(response)
        return response

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()


def serve_requests(setup_json: str) -> None:
    responses, sys.stdout = sys.stdout.buffer, sys.stderr

    def send_response(response: list[Translation] | str) -> None:
        responses.write(RESPONSE.dump_json(response) + b"\n")
        responses.flush()

    try:
        system, direction, device_type, threads = SETUP.validate_json(setup_json)
        pipeline = load_pipeline(system, direction, require_device(device_type, threads=threads))
        for lines, with_details in map(REQUEST.validate_json, sys.stdin.buffer):
            send_response(pipeline.translate(lines, with_details=with_details))
    except LowmtError as error:
        send_response(str(error))
    except KeyboardInterrupt:
        pass
