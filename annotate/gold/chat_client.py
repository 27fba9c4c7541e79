"""A client for the chat completions of an OpenAI-compatible server, such as Ollama or llama.cpp."""

import json
import os
import re
import time
from collections.abc import Mapping, Sequence
from http.client import HTTPException
from typing import Any
from urllib import request
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, ValidationError

from ugcmill.core.errors import UgcmillError, UsageError

KEY_VARIABLE = "UGCMILL_LLM_API_KEY"  # ours alone, so that no other key goes to a mistyped address
TIMEOUT = 300  # seconds; a local server may first have to load the model
WAITS = (1, 4, 15, 45)  # seconds before each further try of a busy server
MAX_WAIT = 120
MAX_REPLY_BYTES = 2_000_000
_BUSY = (408, 429, 500, 502, 503, 504)
_TOO_LONG = re.compile(r"context.?(length|size|window)|too (long|large)", re.IGNORECASE)


class UnusableReplyError(ValueError):
    """This one request gave nothing, though the next may."""


class _Message(BaseModel):
    content: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


class ChatClient:
    """Talks to one address. It follows no redirect, and a proxy only ever sees a TLS tunnel."""

    def __init__(self, endpoint: str, model: str, max_tokens: int) -> None:
        self.url, self.model = completions_url(endpoint), model
        # A server that refuses one of these by name is asked again without it.
        self.optional: dict[str, Any] = {"temperature": 0, "seed": 0, "max_tokens": max_tokens}
        self._with_schema = True
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise UsageError(f"{KEY_VARIABLE} holds characters that no key has. Set it again.")
        tunnels = {scheme: url for scheme, url in request.getproxies().items() if scheme == "https"}
        self._opener = request.OpenerDirector()
        for handler in (
            request.ProxyHandler(tunnels),
            request.HTTPHandler(),
            request.HTTPSHandler(),
        ):
            self._opener.add_handler(handler)

    def complete(self, messages: Sequence[Mapping[str, str]], schema: Mapping[str, Any]) -> str:
        """Give the model's reply. Servers may ignore the JSON `schema`, so check the reply."""
        form = {"type": "json_schema", "json_schema": {"name": "answers", "schema": schema}}
        waits = iter(WAITS)
        while True:
            body = {"model": self.model, "messages": messages, **self.optional}
            status, retry_after, content = self._post(
                body | {"response_format": form} if self._with_schema else body
            )
            if status == 200:
                return self._reply(content)
            said = self._complaint(content)
            if status == 413 or (status in (400, 500) and _TOO_LONG.search(said)):
                raise UnusableReplyError("the text is too long for the model's context")
            if status in (400, 422) and self._do_without(said):
                continue
            if status not in _BUSY or (wait := next(waits, None)) is None:
                raise UgcmillError(f"{self.url} answered {status}: {said} {self._advice(status)}")
            time.sleep(min(float(retry_after), MAX_WAIT) if retry_after.isdecimal() else wait)

    def _post(self, body: Mapping[str, Any]) -> tuple[int, str, bytes]:
        headers = {"Content-Type": "application/json", "User-Agent": "ugcmill"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        sent = request.Request(self.url, json.dumps(body).encode(), headers)
        try:
            with self._opener.open(sent, timeout=TIMEOUT) as reply:
                return reply.status, reply.headers["Retry-After"] or "", reply.read(MAX_REPLY_BYTES)
        except (OSError, HTTPException) as error:
            reason = " ".join(str(getattr(error, "reason", error)).split())[:200]
            raise UgcmillError(
                f"No answer from {self.url}: {reason}. Is the server running there?"
            ) from None

    def _reply(self, content: bytes) -> str:
        try:
            choice = _Completion.model_validate_json(content).choices[0]
        except ValidationError:
            raise UgcmillError(
                f"{self.url} does not answer as an OpenAI-compatible server. Check --endpoint."
            ) from None
        if choice.finish_reason == "length":
            raise UnusableReplyError("the reply was cut off (see --max-tokens)")
        return choice.message.content or ""

    def _complaint(self, content: bytes) -> str:
        """Read an error's message. OpenAI and llama.cpp nest it, and Ollama may not."""
        try:
            said = json.loads(content)["error"]
            text = str(said["message"] if isinstance(said, dict) else said)
        except (ValueError, LookupError, TypeError, RecursionError):
            text = content[:300].decode(errors="replace")
        text = text.replace(self._key, "***") if self._key else text
        return "".join(filter(str.isprintable, " ".join(text.split())))[:300].rstrip(".") + "."

    def _do_without(self, complaint: str) -> bool:
        if self._with_schema and re.search("response_format|json_schema", complaint):
            self._with_schema = False
            return True
        refused = [name for name in self.optional if name in complaint]
        self.optional = {name: v for name, v in self.optional.items() if name not in refused}
        return bool(refused)

    def _advice(self, status: int) -> str:
        if status in (401, 403):
            return f"Put its key in the environment variable {KEY_VARIABLE}."
        if 300 <= status < 400:
            return "Redirects are not followed: give the final address as --endpoint."
        return "Try again later." if status in _BUSY else "Check --model and --endpoint."


def completions_url(endpoint: str) -> str:
    """Complete a server's address, or its base URL, to that of its chat completions."""
    try:
        parts = urlsplit(endpoint.strip())
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or not endpoint.isascii() or " " in endpoint.strip():
        raise UsageError("--endpoint: give an address such as http://127.0.0.1:11434/v1")
    if parts.username or parts.query:
        raise UsageError(f"--endpoint: give the address alone, and any key in {KEY_VARIABLE}.")
    base = parts.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
    return f"{parts.scheme}://{parts.netloc}{base}/chat/completions"
