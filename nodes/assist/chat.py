"""The OpenAI-compatible chat API, as a stream of text."""

import re
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, suppress
from itertools import chain

import msgspec
from msgspec import Struct

from nodes.assist.services import Service
from rmi.errors import ServiceUnavailable
from rmi.jobs import ChatService
from rmi.limits import assist as limits

_ADVICE = {
    404: "Check GOOGOL_AI_MODEL, and that GOOGOL_AI_URL is the API's base, which often ends in /v1.",
    429: "Try again later.",
}
_SHOWN_CHARACTERS = 300


class _Text(Struct):
    content: str | None = None
    refusal: str | None = None


class _Choice(Struct):
    delta: _Text | None = None
    message: _Text | None = None
    """In place of `delta`, from a server that does not stream."""
    finish_reason: str | None = None


class _Error(Struct):
    message: str | None = None


class _Chunk(Struct):
    choices: list[_Choice] | None = None
    error: _Error | str | None = None

    @property
    def complaint(self) -> str | None:
        return self.error.message or "no reason given" if isinstance(self.error, _Error) else self.error


def complete(chat: ChatService, messages: list[dict[str, str]]) -> Generator[str, None, None]:
    """The model's reply in pieces, empty while it thinks. Closing the generator hangs up, which stops the model."""
    key = (chat.key or "").strip()
    if not (key.isascii() and key.isprintable()):
        raise ServiceUnavailable("GOOGOL_AI_KEY holds a character that no key has. Copy it again.")
    # No max_tokens and no temperature: some models refuse a request that names them.
    body = {"messages": messages, "stream": True} | ({"model": chat.model} if chat.model else {})
    with (
        closing(Service("The chat service", chat.url, "GOOGOL_AI_URL", limits.CHAT_SILENCE_SECONDS)) as service,
        service.request("/chat/completions", body, {"Authorization": f"Bearer {key}"} if key else {}) as response,
    ):
        chunks = service.chunks(response, limits.ANSWER_BYTES, limits.ANSWER_SECONDS)
        if response.status_code in (401, 403):
            # The service's own message is left out, as it may quote a part of the key.
            raise service.failure(f"refused the key (HTTP {response.status_code}). Check GOOGOL_AI_KEY.")
        if response.status_code != 200:
            reason = _shown(_complaint(b"".join(chunks)) or response.reason_phrase, key)
            advice = _ADVICE.get(response.status_code, "")
            raise service.failure(f"answered HTTP {response.status_code}: {reason}. {advice}".strip())
        whole = response.headers.get("Content-Type", "").startswith("application/json")
        yield from _pieces(service, [b"".join(chunks), b"[DONE]"] if whole else events(chunks), key)


def _pieces(service: Service, stream: Iterable[bytes], key: str) -> Iterator[str]:
    begun = finished = False
    for data in stream:
        if data == b"[DONE]":
            return
        try:
            chunk = msgspec.json.decode(data, type=_Chunk)
        except (ValueError, RecursionError):
            raise service.failure("sent something that is not a chat completion. Check GOOGOL_AI_URL.") from None
        if complaint := chunk.complaint:
            raise service.failure(f"failed: {_shown(complaint, key)}.")
        begun = True
        for choice in (chunk.choices or [])[:1]:
            finished = finished or bool(choice.finish_reason)
            text = choice.delta or choice.message or _Text()
            yield text.content or text.refusal or ""
            if choice.finish_reason in ("length", "content_filter"):
                yield "…"
    if not finished:
        raise service.failure("broke off its answer." if begun else "sent no chat completion. Check GOOGOL_AI_URL.")


def events(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The data of each server-sent event. llama.cpp's older `error:` field becomes the usual error document."""
    data: list[bytes] = []
    for line in chain(_lines(chunks), [b""]):
        field, _, value = line.partition(b":")
        if field == b"data":
            data.append(value.strip())
        elif field == b"error":
            data.append(b'{"error":%b}' % value)
        elif not line:
            if event := b"\n".join(data).strip():
                yield event
            data = []


def _lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """httpx's own lines also end at U+2028 and its kin, which may stand inside a JSON string."""
    rest = b""
    for chunk in chunks:
        *lines, rest = (rest + chunk).split(b"\n")
        yield from (line.removesuffix(b"\r") for line in lines)
    yield rest


def _complaint(body: bytes) -> str | None:
    with suppress(ValueError, RecursionError, IndexError):
        # Gemini wraps its error in a list.
        reply: _Chunk | list[_Chunk] = msgspec.json.decode(body, type=_Chunk | list[_Chunk])
        return (reply[0] if isinstance(reply, list) else reply).complaint
    return None


def _shown(complaint: str, key: str) -> str:
    text = complaint.replace(key, "[key]") if key else complaint
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text).strip(" .")[:_SHOWN_CHARACTERS]
