"""Merge the lines of concurrent requests into batches, and translate them on one thread.

A request queues one chunk of its lines at a time, and the queue is first in, first out. So long requests take turns
with each other, and a sentence waits for at most one chunk of each.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice

from lowmt.engines.pipeline import Translation
from lowmt.errors import LowmtError
from lowmt.export.translator import Translator
from lowmt.server.limits import MAX_PARAGRAPH_CHARACTERS

type CancellationCheck = Callable[[], Awaitable[bool]]

CHUNK_CHARACTERS_PER_THREAD = 2000  # about one of the batches that CTranslate2 gives to a thread
CHUNKS_PER_BATCH = 4  # of full size
LINE_OVERHEAD_CHARACTERS = 10  # added to each line's length, so that it also bounds the line count of a chunk


class TranslationCancelledError(Exception):
    """The client has disconnected, or the server is shutting down."""


class EngineError(Exception):
    """A translator has failed with a message for the user, such as when its child process has exited."""


@dataclass(frozen=True)
class Chunk:
    translator: Translator
    lines: list[str]
    future: asyncio.Future[list[Translation]]


class BatchScheduler:
    """Makes every call to a `Translator`, which is not thread-safe and uses all cores. Call it from one event loop."""

    def __init__(self, thread_count: int) -> None:
        self._chunk_characters = thread_count * CHUNK_CHARACTERS_PER_THREAD
        self._executor = ThreadPoolExecutor(1, thread_name_prefix="translator")
        self._queue: deque[Chunk] = deque()
        self._worker: asyncio.Task[None] | None = None
        self._is_shutting_down = False

    async def translate_lines(
        self, translator: Translator, lines: Sequence[str], is_cancelled: CancellationCheck
    ) -> list[Translation]:
        """Return the translation of each of `lines`. `is_cancelled` is checked between chunks."""
        check_paragraph_lengths(lines)
        translations: dict[str, Translation] = {}
        # Lines of similar length need less padding, and their searches end at similar steps.
        for chunk_lines in _split_into_chunks(sorted(dict.fromkeys(lines), key=len), self._chunk_characters):
            if self._is_shutting_down or (translations and await is_cancelled()):
                raise TranslationCancelledError
            translations.update(zip(chunk_lines, await self._submit_chunk(translator, chunk_lines), strict=True))
        return [translations[line] for line in lines]

    async def run_exclusively[Result](self, function: Callable[[], Result]) -> Result:
        """Call `function` on the translators' thread, between two batches."""
        return await asyncio.get_running_loop().run_in_executor(self._executor, function)

    def cancel_requests(self) -> None:
        """Cancel each unfinished or later request at its next chunk."""
        self._is_shutting_down = True

    def close(self) -> None:
        """Wait for the running batch."""
        self._executor.shutdown(cancel_futures=True)

    def _submit_chunk(self, translator: Translator, lines: list[str]) -> asyncio.Future[list[Translation]]:
        self._queue.append(chunk := Chunk(translator, lines, asyncio.get_running_loop().create_future()))
        if not self._worker or self._worker.done():
            self._worker = asyncio.create_task(self._drain_queue())
        return chunk.future

    async def _drain_queue(self) -> None:
        while self._queue:
            await self._translate_batch(self._pop_batch())

    def _pop_batch(self) -> list[Chunk]:
        """Remove and return the oldest chunk, and later ones for the same translator until the batch is full."""
        batch, remaining_chunks, character_count = list[Chunk](), deque[Chunk](), 0
        max_characters = CHUNKS_PER_BATCH * self._chunk_characters
        for chunk in self._queue:
            if chunk.translator is self._queue[0].translator and character_count < max_characters:
                batch.append(chunk)
                character_count += sum(map(_get_line_cost, chunk.lines))
            else:
                remaining_chunks.append(chunk)
        self._queue = remaining_chunks
        return batch

    async def _translate_batch(self, batch: list[Chunk]) -> None:
        """Resolve the future of each chunk in `batch`. An error reaches only the chunks that cause it."""
        lines = [line for chunk in batch for line in chunk.lines]
        try:
            results = iter(await self.run_exclusively(lambda: batch[0].translator.translate_with_details(lines)))
        except Exception as error:
            if len(batch) > 1:
                for chunk in batch:
                    await self._translate_batch([chunk])
            elif not batch[0].future.cancelled():
                batch[0].future.set_exception(EngineError(error) if isinstance(error, LowmtError) else error)
            return
        for chunk in batch:
            chunk_results = list(islice(results, len(chunk.lines)))
            if not chunk.future.cancelled():
                chunk.future.set_result(chunk_results)


def check_paragraph_lengths(lines: Sequence[str]) -> None:
    if (length := max(map(len, lines), default=0)) > MAX_PARAGRAPH_CHARACTERS:
        raise LowmtError(
            f"A paragraph has {length:,} characters, and the limit is {MAX_PARAGRAPH_CHARACTERS:,}. "
            "Split it with line breaks."
        )


def _get_line_cost(line: str) -> int:
    return len(line) + LINE_OVERHEAD_CHARACTERS


def _split_into_chunks(lines: Sequence[str], max_characters: int) -> Iterator[list[str]]:
    chunk_lines, character_count = list[str](), 0
    for line in lines:
        if chunk_lines and character_count + _get_line_cost(line) > max_characters:
            yield chunk_lines
            chunk_lines, character_count = [], 0
        chunk_lines.append(line)
        character_count += _get_line_cost(line)
    if chunk_lines:
        yield chunk_lines
