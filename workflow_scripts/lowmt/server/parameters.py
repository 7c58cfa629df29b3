"""The parameters of each endpoint, from a JSON, URL-encoded or multipart body or the query string."""

import asyncio
from typing import Annotated, Any, Literal, NamedTuple
from urllib.parse import parse_qsl

from pydantic import BaseModel, Field, InstanceOf, ValidationError, field_validator
from pydantic_core import from_json
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request

from lowmt.errors import LowmtError
from lowmt.server import limits

MAX_FIELD_COUNT = 100


class Upload(NamedTuple):
    name: str
    content: bytes


class DirectionParameters(BaseModel):
    source: str = Field(max_length=100)
    target: str = Field(max_length=100)


class TextParameters(BaseModel):
    q: str | Annotated[list[str], Field(fail_fast=True)]

    @property
    def texts(self) -> list[str]:
        return [self.q] if isinstance(self.q, str) else self.q

    @field_validator("q")
    @classmethod
    def check_size(cls, q: str | list[str]) -> str | list[str]:
        texts = [q] if isinstance(q, str) else q
        for size, limit, unit in [
            (len(texts), limits.MAX_TEXT_COUNT, "texts"),
            (sum(map(len, texts)), limits.MAX_TEXT_CHARACTERS, "characters"),
        ]:
            if size > limit:
                raise LowmtError(f"Invalid request: request ({size}) exceeds text limit ({limit} {unit})")
        return q


class TranslateParameters(TextParameters, DirectionParameters):
    format: Literal["text", "html"] = "text"
    alternatives: int = 0


class SentencesParameters(TextParameters, DirectionParameters):
    q: str


class SuggestParameters(SentencesParameters):
    s: str = Field(max_length=limits.MAX_TEXT_CHARACTERS)


class FileParameters(DirectionParameters):
    file: InstanceOf[Upload]
    column: str | None = None


async def read_fields(request: Request) -> dict[str, Any]:
    """Return the non-empty fields of `request`. LibreTranslate treats an empty field as a missing one."""
    try:
        async with asyncio.timeout(limits.BODY_TIMEOUT_SECONDS):
            fields = dict(request.query_params) | await _read_body_fields(request)
    except TimeoutError:
        raise HTTPException(408, f"The body did not arrive within {limits.BODY_TIMEOUT_SECONDS} seconds.") from None
    except ValueError as error:
        raise LowmtError(f"Invalid request: the body cannot be parsed ({error})") from None
    return {name: value for name, value in fields.items() if value not in (None, "", [])}


def validate_fields[Model: BaseModel](fields: dict[str, Any], model: type[Model]) -> Model:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        details = error.errors()[0]
        name = details["loc"][0]
        if details["type"] == "missing":
            raise LowmtError(f"Invalid request: missing {name} parameter") from None
        raise LowmtError(f"Invalid request: {name} parameter: {details['msg']}") from None


async def _read_body_fields(request: Request) -> dict[str, Any]:
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type == "multipart/form-data":
        async with request.form(max_files=1, max_fields=MAX_FIELD_COUNT) as form:
            return {
                name: Upload(value.filename or "", await value.read()) if isinstance(value, UploadFile) else value
                for name, value in form.items()
            }
    body = (await request.body()).decode("utf-8-sig")
    if not media_type.endswith("json"):
        # Starlette's parser reads unescaped bytes as Latin-1, and `curl --data` sends them in UTF-8.
        return dict(parse_qsl(body, errors="strict", max_num_fields=MAX_FIELD_COUNT))
    if not isinstance(fields := from_json(body, cache_strings="keys"), dict):
        raise ValueError("it is not a JSON object")
    return fields
