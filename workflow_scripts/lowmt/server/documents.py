"""Translate HTML and uploaded files. Parsing runs on worker threads, and the text goes through the scheduler."""

import asyncio
import io
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import PureWindowsPath

from lowmt.data.archives import Document
from lowmt.documents.registry import FORMATS_BY_SUFFIX, SUPPORTED_SUFFIXES
from lowmt.documents.translation import translate_document, translate_html_strings
from lowmt.documents.translator import SegmentTranslator, TranslateFunction
from lowmt.errors import LowmtError
from lowmt.export.translator import Translator
from lowmt.languages import format_language_tag
from lowmt.server import limits
from lowmt.server.parameters import Upload
from lowmt.server.scheduler import BatchScheduler, CancellationCheck, TranslationCancelledError

ENCODING_OPTION = "`lowmt translate --encoding`"


class DocumentWorkers:
    def __init__(self, scheduler: BatchScheduler) -> None:
        self._scheduler = scheduler
        # A thread mostly waits for the scheduler, so each pending request may have one.
        self._executor = ThreadPoolExecutor(limits.MAX_PENDING_REQUESTS + limits.MAX_PENDING_UPLOADS, "document")

    async def translate_html(
        self, translator: Translator, texts: list[str], is_cancelled: CancellationCheck
    ) -> list[str]:
        translate = self._bind_translator(translator, is_cancelled)
        return await self._run_on_worker(
            lambda: translate_html_strings(texts, translate, translator.source, translator.target)
        )

    async def translate_file(
        self, translator: Translator, upload: Upload, column: str | None, is_cancelled: CancellationCheck
    ) -> tuple[str, bytes]:
        """Return the name and the content of the translated file. `column` selects a table's source column."""
        path = PureWindowsPath(upload.name)  # some clients send a whole path, with either separator
        if not (format_name := FORMATS_BY_SUFFIX.get(suffix := path.suffix.lower())):
            raise LowmtError(f"Invalid request: file format not supported. Use one of: {' '.join(SUPPORTED_SUFFIXES)}")

        def check_paragraph_count(_: int, paragraph_count: int) -> None:
            if paragraph_count > limits.MAX_FILE_PARAGRAPHS:
                raise LowmtError(
                    f"{path.name} has {paragraph_count:,} paragraphs, and the limit is "
                    f"{limits.MAX_FILE_PARAGRAPHS:,}. Split it, or use `lowmt translate`."
                )

        document = Document(path.name, suffix, io.BytesIO(upload.content), encoding_option=ENCODING_OPTION)
        segment_translator = SegmentTranslator(
            self._bind_translator(translator, is_cancelled),
            translator.source,
            translator.target,
            label=path.name,
            column=column,
            report_progress=check_paragraph_count,
        )
        try:
            content = await self._run_on_worker(lambda: translate_document(document, format_name, segment_translator))
        except LowmtError as error:  # the page asks for a column when a message names that parameter
            raise LowmtError(str(error).replace("`--column`", "`column`")) from None
        return f"{path.stem}.{format_language_tag(translator.target)}{path.suffix}", content

    def close(self) -> None:
        self._executor.shutdown(wait=False)  # a worker needs the event loop to finish

    async def _run_on_worker[Result](self, function: Callable[[], Result]) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._executor, function)

    def _bind_translator(self, translator: Translator, is_cancelled: CancellationCheck) -> TranslateFunction:
        """Return a blocking function for a worker thread, which submits its lines on the current event loop."""
        loop = asyncio.get_running_loop()

        async def translate_lines(lines: list[str]) -> list[str]:
            if await is_cancelled():
                raise TranslationCancelledError
            results = await self._scheduler.translate_lines(translator, lines, is_cancelled)
            return [result.translation for result in results]

        return lambda lines: asyncio.run_coroutine_threadsafe(translate_lines(lines), loop).result()
