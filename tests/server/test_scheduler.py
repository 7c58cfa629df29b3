import asyncio

import pytest

from lowmt import Translator
from lowmt.server.scheduler import CHUNK_CHARACTERS_PER_THREAD, BatchScheduler, TranslationCancelledError
from server_process import write_copy_export

# Each line fills a chunk.
LONG_DOCUMENT = [f"line {index}".ljust(CHUNK_CHARACTERS_PER_THREAD, "a") for index in range(6)]


class RecordingTranslator(Translator):
    def __init__(self, direction="en-xx"):
        super().__init__(write_copy_export(direction))
        self.batches = []

    def translate_with_details(self, lines):
        self.batches.append(lines)
        if "invalid" in lines:
            raise ValueError("invalid line")
        return super().translate_with_details(lines)


def run_requests(*requests, is_disconnected=False):
    """Submit all of `requests`, each a translator and its lines, at once. Return each one's texts or exception."""

    async def is_cancelled():
        return is_disconnected

    async def run_request(translator, lines):
        return [result.translation for result in await scheduler.translate_lines(translator, lines, is_cancelled)]

    async def gather_results():
        return await asyncio.gather(*(run_request(*request) for request in requests), return_exceptions=True)

    scheduler = BatchScheduler(thread_count=1)
    return asyncio.run(gather_results())


def test_translate_lines_merges_concurrent_requests_of_one_direction():
    first, second = RecordingTranslator(), RecordingTranslator("xx-en")
    results = run_requests((first, ["long", "a", "long"]), (second, ["b"]), (first, []), (first, ["c"]))
    assert results == [["long", "a", "long"], ["b"], [], ["c"]]
    assert (first.batches, second.batches) == ([["a", "long", "c"]], [["b"]])


def test_translate_lines_serves_sentence_before_earlier_document_finishes():
    translator = RecordingTranslator()
    assert run_requests((translator, LONG_DOCUMENT), (translator, ["sentence"])) == [LONG_DOCUMENT, ["sentence"]]
    assert translator.batches[0] == [LONG_DOCUMENT[0], "sentence"]


def test_translate_lines_stops_when_client_disconnects():
    translator = RecordingTranslator()
    (result,) = run_requests((translator, LONG_DOCUMENT), is_disconnected=True)
    assert (type(result), len(translator.batches)) == (TranslationCancelledError, 1)


def test_translate_lines_raises_only_in_request_that_causes_error():
    translator = RecordingTranslator()
    first, error, last = run_requests((translator, ["a"]), (translator, ["invalid"]), (translator, ["b"]))
    assert (first, last) == (["a"], ["b"])
    with pytest.raises(ValueError, match="invalid line"):
        raise error
