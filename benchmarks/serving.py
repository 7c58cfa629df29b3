"""Measure `lowmt serve` on loopback. Usage: serving.py EXPORT_DIRECTORY SOURCE_FILE

The file has one sentence on each line, and may be gzipped. `make bench` runs this with a `small` model.
"""

import json
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.parse import urlsplit

import psutil

from harness import BIN, read_lines, write_rows
from lowmt.export.manifest import load_export_manifest
from lowmt.languages import split_languages

CLIENT_COUNT, REQUEST_COUNT, WARMUP_REQUEST_COUNT, LATENCY_REQUEST_COUNT = 32, 10_000, 2000, 300
MAX_MEDIAN_MILLISECONDS, MIN_THROUGHPUT_RATIO, MAX_MEMORY_GROWTH = 100, 0.7, 1.05


class Throughput(NamedTuple):
    sentences_per_second: float
    cpu_milliseconds: float  # for each sentence

    def __str__(self) -> str:
        return f"{self.sentences_per_second:.0f} sentences/s, {self.cpu_milliseconds:.1f} CPU ms each"


class ServerMeasurement(NamedTuple):
    median_milliseconds: float
    server: Throughput
    command: Throughput  # of `lowmt translate`
    error_count: int
    megabytes: tuple[float, float]  # resident, before and after `REQUEST_COUNT` requests

    @property
    def passed(self) -> bool:
        return (
            self.median_milliseconds < MAX_MEDIAN_MILLISECONDS
            and self.server.sentences_per_second >= MIN_THROUGHPUT_RATIO * self.command.sentences_per_second
            and self.error_count == 0
            and self.megabytes[1] <= MAX_MEMORY_GROWTH * self.megabytes[0]
        )

    def __str__(self) -> str:
        return (
            f"one sentence: {self.median_milliseconds:.0f} ms at the median; {CLIENT_COUNT} clients: {self.server}; "
            f"`lowmt translate`: {self.command}; {REQUEST_COUNT:,} requests: {self.error_count} errors, "
            f"from {self.megabytes[0]:.0f} to {self.megabytes[1]:.0f} MB"
        )


class Server(NamedTuple):
    process: psutil.Process
    address: str
    languages: list[str]

    def send_requests(self, sentences: Iterator[str]) -> list[float | None]:
        """Translate `sentences` in turn on one connection. Return each request's seconds, or None for an error."""
        durations: list[float | None] = []
        with closing(HTTPConnection(self.address)) as connection:
            for sentence in sentences:
                body = json.dumps({"q": sentence, "source": self.languages[0], "target": self.languages[1]})
                start_time = time.perf_counter()
                connection.request("POST", "/translate", body.encode(), {"Content-Type": "application/json"})
                is_valid = "translatedText" in json.load(connection.getresponse())
                durations.append(time.perf_counter() - start_time if is_valid else None)
        return durations

    def send_concurrent_requests(self, sentences: Sequence[str]) -> list[float | None]:
        with ThreadPoolExecutor(CLIENT_COUNT) as pool:
            results = pool.map(self.send_requests, [iter(sentences)] * CLIENT_COUNT)
            return [duration for durations in results for duration in durations]

    def get_usage(self) -> tuple[float, float]:
        """Return the CPU seconds and the resident megabytes of the server and its child processes."""
        processes = [self.process, *self.process.children(recursive=True)]
        cpu_seconds = sum(sum(process.cpu_times()[:2]) for process in processes)
        return cpu_seconds, sum(process.memory_info().rss for process in processes) / 1e6


@contextmanager
def start_server(export: Path, directory: Path) -> Iterator[Server]:
    command = [BIN / "lowmt", "serve", export, "--port", "0", "--corrections", directory]
    with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = next(line.split()[2] for line in process.stdout if line.startswith("Serving at"))
            yield Server(process, urlsplit(url).netloc, split_languages(load_export_manifest(export).direction))
        finally:
            process.terminate()


def measure_translate_command(export: Path, sentences: Sequence[str], directory: Path) -> Throughput:
    """Measure `lowmt translate` on a file of `sentences`, without its start-up, which a run on one line shows."""

    def run_command(line_count: int) -> tuple[float, float]:
        write_rows(path := directory / "source.txt", zip(sentences[:line_count]))
        start_time, start_cpu_seconds = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run([BIN / "lowmt", "translate", export, path], stdout=subprocess.DEVNULL, check=True)
        cpu_seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start_cpu_seconds
        return time.perf_counter() - start_time, cpu_seconds

    (seconds, cpu_seconds), (startup_seconds, startup_cpu_seconds) = map(run_command, (len(sentences), 1))
    return compute_throughput(len(sentences), seconds - startup_seconds, cpu_seconds - startup_cpu_seconds)


def compute_throughput(sentence_count: int, seconds: float, cpu_seconds: float) -> Throughput:
    return Throughput(sentence_count / seconds, 1000 * cpu_seconds / sentence_count)


def measure_server(export: Path, source_path: Path, directory: Path) -> ServerMeasurement:
    remaining = cycle(dict.fromkeys(filter(None, read_lines(source_path))))
    sentences = [*islice(remaining, REQUEST_COUNT)]
    with start_server(export, directory) as server:
        latencies = server.send_requests(islice(remaining, LATENCY_REQUEST_COUNT))
        server.send_concurrent_requests([*islice(remaining, WARMUP_REQUEST_COUNT)])
        start_time, (start_cpu_seconds, start_megabytes) = time.perf_counter(), server.get_usage()
        durations = server.send_concurrent_requests(sentences)
        seconds, (cpu_seconds, megabytes) = time.perf_counter() - start_time, server.get_usage()
    return ServerMeasurement(
        median_milliseconds=1000 * statistics.median(filter(None, latencies)),
        server=compute_throughput(REQUEST_COUNT, seconds, cpu_seconds - start_cpu_seconds),
        command=measure_translate_command(export, sentences, directory),
        error_count=[*latencies, *durations].count(None),
        megabytes=(start_megabytes, megabytes),
    )


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(f"Usage: {sys.argv[0]} EXPORT_DIRECTORY SOURCE_FILE")
    with TemporaryDirectory() as temporary_directory:
        measurement = measure_server(Path(sys.argv[1]), Path(sys.argv[2]), Path(temporary_directory))
    print(measurement)
    sys.exit(not measurement.passed)
