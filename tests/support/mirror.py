"""A mirror of dataset hosts on loopback, and archives to put in it."""

import io
import tarfile
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread


class RecordingHandler(SimpleHTTPRequestHandler):
    def log_request(self, *arguments):
        self.server.requested_paths.append(self.path)

    def log_message(self, *arguments):
        pass


class Mirror(ThreadingHTTPServer):
    def __init__(self, directory):
        super().__init__(("127.0.0.1", 0), partial(RecordingHandler, directory=directory))
        self.directory, self.requested_paths = directory, []
        self.url = f"http://127.0.0.1:{self.server_port}"

    def add_file(self, path, content):
        (self.directory / path).parent.mkdir(parents=True, exist_ok=True)
        (self.directory / path).write_bytes(content.encode() if isinstance(content, str) else content)


@contextmanager
def serve_mirror(directory):
    with Mirror(directory) as mirror:
        Thread(target=mirror.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield mirror
        finally:
            mirror.shutdown()


def build_tar(members, mode="w:gz"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        for name, text in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text.encode())
            archive.addfile(entry, io.BytesIO(text.encode()))
    return buffer.getvalue()
