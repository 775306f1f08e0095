"""The client of an OpenAI-compatible chat API, in the gateway."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain

import httpx
import msgspec
from httpx_sse import EventSource
from msgspec import Struct

from nodes.assist.services import Service
from rmi.errors import ServiceUnavailable
from rmi.jobs import ChatService
from rmi.limits import assist as limits
from rmi.text import single_line

_ADVICE = {
    404: "Check GOOGOL_AI_MODEL, and that GOOGOL_AI_URL is the API's base, which often ends in /v1.",
    403: "Check that GOOGOL_AI_KEY may use the model that GOOGOL_AI_MODEL names.",
    429: "Try again later.",
}
_DONE = "[DONE]"


class _Part(Struct):
    type: str = "text"
    text: object = None


class _Message(Struct):
    content: str | list[_Part | str] | None = None
    refusal: str | None = None

    @property
    def text(self) -> str:
        """Of a list of parts, those that are text and not thinking."""
        parts = self.content if isinstance(self.content, list) else [self.content or self.refusal or ""]
        texts = (part if isinstance(part, str) else part.type.endswith("text") and part.text for part in parts)
        return "".join(text for text in texts if isinstance(text, str))


class _Choice(Struct):
    delta: _Message | None = None
    message: _Message | None = None
    """In place of `delta`, from a server that does not stream."""
    finish_reason: str | None = None


class _Error(Struct):
    message: str | None = None


class _Chunk(Struct):
    choices: list[_Choice] | None = None
    error: _Error | str | None = None

    @property
    def error_message(self) -> str | None:
        return self.error.message or "no reason given" if isinstance(self.error, _Error) else self.error


class Completion:
    """One chat request. A thread reads the reply, so that the caller can stop it while the service is silent."""

    def __init__(self, chat: ChatService, messages: list[dict[str, str]]) -> None:
        self.pieces: list[str] = []
        """The reply so far."""
        self.finished = threading.Event()
        self.error: Exception | None = None
        self._key = (chat.key or "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise ServiceUnavailable("GOOGOL_AI_KEY contains a character that no key has. Copy it again.")
        self._service = Service("The chat service", chat.url, "GOOGOL_AI_URL", limits.CHAT_SILENCE_SECONDS)
        # No max_tokens and no temperature: some models refuse a request that names them.
        self._body = {"messages": messages, "stream": True} | ({"model": chat.model} if chat.model else {})
        threading.Thread(target=self._run, name="chat", daemon=True).start()

    def close(self) -> None:
        """Closes the connection, which stops the model."""
        self._service.close()

    def _run(self) -> None:
        try:
            self._request()
        except Exception as error:
            self.error = error
        self.finished.set()

    def _request(self) -> None:
        service, headers = self._service, {"Authorization": f"Bearer {self._key}"} if self._key else {}
        with service.request("/chat/completions", self._body, headers) as response:
            chunks = service.chunks(response, limits.ANSWER_BYTES, limits.ANSWER_SECONDS)
            if response.status_code == 401:
                # The service's own message is left out, as it may quote a part of the key.
                raise service.failure("refused the key (HTTP 401). Check GOOGOL_AI_KEY.")
            if response.status_code != 200:
                reason = self._redacted(_error_message(b"".join(chunks)) or response.reason_phrase)
                advice = _ADVICE.get(response.status_code, "")
                raise service.failure(f"answered HTTP {response.status_code}: {reason}. {advice}".strip())
            streams = not response.headers.get("Content-Type", "").startswith("application/json")
            self._read(_event_data(chunks) if streams else [b"".join(chunks), _DONE])

    def _read(self, documents: Iterable[str | bytes]) -> None:
        failure = self._service.failure
        begun = ended = False
        for document in documents:
            if document == _DONE:
                return
            try:
                chunk = msgspec.json.decode(document, type=_Chunk)
            except (ValueError, RecursionError):
                raise failure("sent something that is not a chat completion. Check GOOGOL_AI_URL.") from None
            if chunk.error_message:
                raise failure(f"failed: {self._redacted(chunk.error_message)}.")
            begun = True
            for choice in (chunk.choices or [])[:1]:
                ended = ended or bool(choice.finish_reason)
                if text := (choice.delta or choice.message or _Message()).text:
                    self.pieces.append(text)
                if choice.finish_reason in ("length", "content_filter"):
                    self.pieces.append("…")
        if not ended:
            raise failure("broke off its answer." if begun else "sent no chat completion. Check GOOGOL_AI_URL.")

    def _redacted(self, message: str) -> str:
        """The service's message without any word that has the start or the end of the key, as a masked key does."""
        ends = (self._key[:6], self._key[-4:]) if self._key else ()
        words = ("[key]" if any(end in word for end in ends) else word for word in single_line(message).split())
        return " ".join(words).strip(" .")[: limits.SERVICE_MESSAGE_CHARACTERS]


def _event_data(chunks: Iterable[bytes]) -> Iterator[str]:
    """The data of each server-sent event, the last one too if no blank line follows it."""
    # Older llama.cpp servers report errors in an `error` field, which a parser of the standard would ignore.
    standard = (chunk.replace(b'error: {"code"', b'event: error\ndata: {"code"') for chunk in chunks)
    stream = httpx.Response(200, headers={"Content-Type": "text/event-stream"}, content=chain(standard, [b"\n\n"]))
    for event in EventSource(stream).iter_sse():
        if data := event.data.strip():
            yield f'{{"error":{data}}}' if event.event == "error" and '"error":' not in data else data


def _error_message(body: bytes) -> str | None:
    with suppress(ValueError, RecursionError, IndexError):
        # Gemini wraps its error in a list.
        reply: _Chunk | list[_Chunk] = msgspec.json.decode(body, type=_Chunk | list[_Chunk])
        return (reply[0] if isinstance(reply, list) else reply).error_message
    return None
