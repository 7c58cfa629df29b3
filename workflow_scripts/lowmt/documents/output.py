"""Write a translation to a file that is complete or absent, and is never one of the inputs."""

import errno
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from lowmt.errors import LowmtError
from lowmt.storage.atomic import write_atomically


def check_output_path(output_path: Path, inputs: Sequence[Path | str | int]) -> None:
    """Raise an error if writing `output_path` would replace one of `inputs`, which are paths or file descriptors."""
    for file in inputs:
        with suppress(OSError):  # the reader reports a missing input
            if output_path.is_file() and os.path.samestat(output_path.stat(), os.stat(file)):  # noqa: PTH116
                raise LowmtError(f"{output_path} is an input, and is never overwritten. Choose another output name.")


@contextmanager
def open_output(path: Path | None) -> Iterator[BinaryIO]:
    """Open `path`, or standard output, before the translation starts, so that a wrong path is reported at once."""
    try:
        with ExitStack() as stack:
            if path is None:  # not through `sys.stdout`, whose buffer would fail a second time as the process exits
                yield stack.enter_context(open(sys.stdout.fileno(), "wb", closefd=False))
            elif path.exists() and not path.is_file():  # such as /dev/null, which a rename would replace
                yield stack.enter_context(path.open("wb"))
            else:
                yield stack.enter_context(stack.enter_context(write_atomically(path.resolve())).open("wb"))
    except BrokenPipeError:
        raise
    except OSError as error:
        remedy = "Free some space, or write elsewhere." if error.errno == errno.ENOSPC else "Write elsewhere."
        raise LowmtError(f"{path or 'The output'} cannot be written: {error.strerror}. {remedy}") from None
