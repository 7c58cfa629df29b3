"""The endpoints of LibreTranslate's API, and `/translate_sentences` for the page."""

import re
from typing import Any
from urllib.parse import quote

from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from lowmt.data.readers.language_names import get_language_name
from lowmt.documents.registry import SUPPORTED_SUFFIXES
from lowmt.errors import LowmtError
from lowmt.export.translator import Translator
from lowmt.languages import format_language_tag
from lowmt.server import limits
from lowmt.server.access import AccessPolicy
from lowmt.server.corrections import parse_corrections
from lowmt.server.detection import Detection
from lowmt.server.directions import DirectionRegistry
from lowmt.server.documents import DocumentWorkers
from lowmt.server.downloads import DownloadStore
from lowmt.server.parameters import (
    FileParameters,
    SentencesParameters,
    SuggestParameters,
    TextParameters,
    TranslateParameters,
    read_fields,
    validate_fields,
)
from lowmt.server.scheduler import BatchScheduler, check_paragraph_lengths
from lowmt.server.sentences import describe_sentences, find_correctable_ranges

AUTO_SOURCE = "auto"
NEWLINE_PATTERN = re.compile(r"\r\n?|\n")
DEBOUNCE_MILLISECONDS = 400  # between the last keystroke and the request


class Endpoints:
    def __init__(self, registry: DirectionRegistry, policy: AccessPolicy) -> None:
        self.registry, self.policy = registry, policy
        self.scheduler, self.downloads = BatchScheduler(registry.thread_count), DownloadStore()
        self.documents = DocumentWorkers(self.scheduler)

    def close(self) -> None:
        self.scheduler.close()
        self.documents.close()
        self.downloads.close()

    async def list_languages(self, request: Request) -> Response:
        await self._authorize_metadata(request)
        return JSONResponse(
            [
                _describe_language(language)
                | {"targets": [*map(format_language_tag, self.registry.list_targets(language))]}
                for language in self.registry.languages
            ]
        )

    async def get_settings(self, request: Request) -> Response:
        await self._authorize_metadata(request)
        source, target = self.registry.language_pairs[0]
        return JSONResponse(
            {
                "charLimit": limits.MAX_TEXT_CHARACTERS,
                "frontendTimeout": DEBOUNCE_MILLISECONDS,
                "apiKeys": bool(self.policy.api_key),
                "keyRequired": bool(self.policy.api_key),
                "suggestions": True,
                "filesTranslation": True,
                "supportedFilesFormat": SUPPORTED_SUFFIXES,
                "language": {"source": _describe_language(source), "target": _describe_language(target)},
            }
        )

    async def detect_language(self, request: Request) -> Response:
        parameters = await self._read_parameters(request, TextParameters)
        detections = self.registry.detector.rank_languages("\n".join(parameters.texts), self.registry.languages)
        return JSONResponse([*map(_describe_detection, detections)])

    async def translate_text(self, request: Request) -> Response:
        parameters = await self._read_parameters(request, TranslateParameters)
        texts, source = parameters.texts, parameters.source
        columns: dict[str, list[Any]] = {}  # with one value for each text
        if source == AUTO_SOURCE:
            candidates = self.registry.list_sources(parameters.target)
            detection = self.registry.detector.rank_languages("\n".join(texts), candidates)[0]
            source, columns["detectedLanguage"] = detection.language, [_describe_detection(detection)] * len(texts)
        translator = self.registry.find_direction(source, parameters.target).translator
        if parameters.format == "html":
            columns["translatedText"] = await self.documents.translate_html(translator, texts, request.is_disconnected)
        else:
            columns["translatedText"] = await self._translate_texts(translator, texts, request)
        if parameters.alternatives > 0:
            columns["alternatives"] = [[]] * len(texts)
        is_list = isinstance(parameters.q, list)
        return JSONResponse(columns if is_list else {key: values[0] for key, values in columns.items()})

    async def translate_sentences(self, request: Request) -> Response:
        parameters = await self._read_parameters(request, SentencesParameters)
        translator = self.registry.find_direction(parameters.source, parameters.target).translator
        check_paragraph_lengths(lines := NEWLINE_PATTERN.split(parameters.q))
        paragraphs = await self.scheduler.run_exclusively(
            lambda: [(line, find_correctable_ranges(line, translator)) for line in lines]
        )
        sentences = [line[start:end] for line, ranges in paragraphs for start, end in ranges]
        results = await self.scheduler.translate_lines(translator, sentences, request.is_disconnected)
        translations = dict(zip(sentences, results, strict=True))
        return JSONResponse(
            {"paragraphs": [[*describe_sentences(line, ranges, translations)] for line, ranges in paragraphs]}
        )

    async def translate_file(self, request: Request) -> Response:
        parameters = await self._read_parameters(request, FileParameters)
        sources = self.registry.list_sources(parameters.target)
        if parameters.source == AUTO_SOURCE and len(sources) > 1:
            tags = ", ".join(map(format_language_tag, sources))
            raise LowmtError(f"The language of a file is not detected. Set `source` to one of: {tags}.")
        source = sources[0] if parameters.source == AUTO_SOURCE else parameters.source
        translator = self.registry.find_direction(source, parameters.target).translator
        file_name, content = await self.documents.translate_file(
            translator, parameters.file, parameters.column, request.is_disconnected
        )
        url = request.url_for("download_file", token=self.downloads.add_download(file_name, content))
        return JSONResponse({"translatedFileUrl": str(url), "fileName": file_name})

    async def download_file(self, request: Request) -> Response:
        """Send a translated file. As in LibreTranslate, its token takes the place of the API key."""
        if not (download := self.downloads.get_download(request.path_params["token"])):
            raise HTTPException(404, "This download does not exist, or has expired. Translate the file again.")
        # An attachment, so that a browser never renders an uploaded HTML file in this origin.
        headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(download.file_name, safe='')}"}
        return Response(download.read_bytes(), headers=headers, media_type="application/octet-stream")

    async def save_suggestion(self, request: Request) -> Response:
        parameters = await self._read_parameters(request, SuggestParameters)
        direction = self.registry.find_direction(parameters.source, parameters.target)
        corrections = parse_corrections(parameters.q, parameters.s)
        try:
            await self.scheduler.run_exclusively(lambda: direction.save_corrections(corrections))
        except OSError as error:
            file_name = direction.correction_file.path.name
            raise HTTPException(500, f"The correction was not saved to {file_name}: {error.strerror}.") from None
        return JSONResponse({"success": True})

    async def _translate_texts(self, translator: Translator, texts: list[str], request: Request) -> list[str]:
        lines_by_text = [NEWLINE_PATTERN.split(text) for text in texts]
        lines = [line for text_lines in lines_by_text for line in text_lines]
        results = iter(await self.scheduler.translate_lines(translator, lines, request.is_disconnected))
        return ["\n".join(next(results).translation for _ in text_lines) for text_lines in lines_by_text]

    async def _read_parameters[Model: BaseModel](self, request: Request, model: type[Model]) -> Model:
        fields = await read_fields(request)
        self.policy.check_api_key(request, fields.get("api_key"))
        return validate_fields(fields, model)

    async def _authorize_metadata(self, request: Request) -> None:
        """LibreTranslate's clients omit the key here. It is needed only where the Host header may be another site's."""
        key = (await read_fields(request)).get("api_key")
        if key or "authorization" in request.headers or not self.policy.is_own_host(request):
            self.policy.check_api_key(request, key)


def _describe_language(language: str) -> dict[str, Any]:
    return {"code": format_language_tag(language), "name": get_language_name(language)}


def _describe_detection(detection: Detection) -> dict[str, Any]:
    return {"confidence": detection.confidence, "language": format_language_tag(detection.language)}
