"""The judge that ships: any language model behind the OpenAI chat protocol."""

import json
import os
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from offermatch.core.errors import InputError, JudgeError, Remedy
from offermatch.core.records import Product
from offermatch.model.judging import prompt
from offermatch.model.judging.prompt import BadReplyError, Prompt
from offermatch.model.judging.questions import Chances, Question, requests_of
from offermatch.runtime.optional import require

KEY_VARIABLE = "OFFERMATCH_LLM_KEY"
_SENT_HEADERS = ("host", "accept", "accept-encoding", "connection", "content-type", "content-length", "user-agent")
_LOOPBACK = re.compile(r"localhost|127\.[0-9.]+|::1")
_QUOTED = 200  # characters of a server's message
_ASK_OPERATOR = "Ask whoever runs the service to check its language model."


class LLM:
    """The model `name` at `url`, such as http://127.0.0.1:8080/v1. A key is read from OFFERMATCH_LLM_KEY.

    `at_once` requests are under way at a time, and each is tried three times, for up to `timeout` seconds.
    """

    def __init__(self, name: str, url: str = "", *, at_once: int = 4, timeout: float = 120) -> None:
        if not name.strip() or at_once < 1 or not timeout > 0:
            raise InputError("A language model needs a name, and its `at_once` and `timeout` must be above 0.")
        require("A language model", "openai")
        self.name, self.url, self.at_once, self._timeout = name, _checked(url), at_once, timeout
        self._is_checked, self._sampling = False, {"temperature": 0}

    def __repr__(self) -> str:
        return f"LLM({self.name!r}, url={self.url!r})"

    @property
    def identity(self) -> str:
        """Under which its answers and its standing are stored."""
        return json.dumps([self.name, self.url, prompt.VERSION])

    def __call__(self, questions: Sequence[Question]) -> list[Chances]:
        """A request that fails gives no opinions."""
        questions = list(map(Question._make, questions))
        answers: list[Chances] = [[None] * len(one.candidates) for one in questions]
        asked = [place for place, one in enumerate(questions) if one.candidates]
        self.check([])
        for request in requests_of([questions[place] for place in asked]):
            places = [asked[n] for n in request]
            try:
                found = self.request([questions[place] for place in places], [])
            except BadReplyError:
                continue
            for place, chances in zip(places, found, strict=True):
                answers[place] = chances
        return answers

    def check(self, spent: list[int]) -> None:
        """Raises if the address, the key or the name is wrong. It asks once, about nothing of the user's."""
        kettle = Product(title="Electric kettle, 1.7 litres")
        try:
            if not self._is_checked:
                self.request([Question(kettle, [kettle])], spent)
        except BadReplyError as error:
            if error.if_first:
                raise JudgeError(
                    "The judge cannot be asked.", Remedy(f"{self.url} {error.if_first}", _ASK_OPERATOR)
                ) from None
        self._is_checked = True

    def request(self, questions: Sequence[Question], spent: list[int]) -> list[list[float]]:
        """One request. The tokens that it took are added to `spent`, also where its reply is of no use."""
        asked = Prompt(questions)
        body = self._completion(asked.text)
        try:
            completion = json.loads(body)
            choice = completion["choices"][0]
            reason, message = choice.get("finish_reason"), choice["message"]
            spent.append(int((completion.get("usage") or {}).get("total_tokens") or asked.tokens))
            is_refused, text = reason == "content_filter" or message.get("refusal"), str(message.get("content"))
        except (ValueError, LookupError, TypeError, AttributeError):
            raise BadReplyError("a malformed reply", "does not answer in the OpenAI chat protocol. Check it.") from None
        if is_refused or reason == "length":
            raise BadReplyError("a refusal" if is_refused else "a reply that was cut off")
        return asked.read(text)

    def _completion(self, text: str) -> str:
        import openai  # late: it takes most of a second

        messages = [{"role": "system", "content": prompt.INSTRUCTIONS}, {"role": "user", "content": text}]
        sampling = self._sampling
        try:  # errors are raised `from None`, since a server may quote the key
            body = {"model": self.name, "messages": messages, **sampling}
            return str(self._client.post("/chat/completions", body=body, cast_to=str))
        except openai.APITimeoutError:
            raise BadReplyError("a timeout") from None
        except openai.APIConnectionError:
            raise BadReplyError("no connection", "cannot be reached. Check the address and the server.") from None
        except openai.APIStatusError as error:
            status, said = error.status_code, self._quoted(error)
            if sampling and error.param == "temperature":  # reasoning models take none
                self._sampling = {}
                return self._completion(text)
            if status in (408, 429) or status >= 500:
                raise BadReplyError(("a rate limit" if status == 429 else f"status {status}") + said) from None
            if status in (401, 403):
                problem = f"refused the key{said}. Set {KEY_VARIABLE} to a key that may use '{self.name}'."
            else:
                problem = f"answered {status} for the model '{self.name}'{said}. Check the name, and the address."
            raise BadReplyError(f"status {status}", problem) from None

    @staticmethod
    def _quoted(error: Any) -> str:
        """What the server said, unless it is about the key, of which it may repeat a part."""
        if error.status_code in (401, 403) or not isinstance(error.body, dict):
            return ""
        said = str(error.body.get("message") or error.body.get("detail") or "")
        said = " ".join((said.replace(_key(), "***") if _key() else said).split())[:_QUOTED]
        return f" ({''.join(filter(str.isprintable, said))})" if said else ""

    @cached_property
    def _client(self) -> Any:
        import openai

        key = _key()

        def only_our_headers(request: Any) -> None:
            """The package adds keys and ids from its own environment variables, which are meant for another server."""
            for name in [name for name in request.headers if name.lower() not in _SENT_HEADERS]:
                del request.headers[name]
            if key:
                request.headers["Authorization"] = f"Bearer {key}"

        is_local = _LOOPBACK.fullmatch(urlsplit(self.url).hostname or "")  # then no proxy may see the requests
        http = openai.DefaultHttpxClient(
            trust_env=not is_local, follow_redirects=False, event_hooks={"request": [only_our_headers]}
        )
        return openai.OpenAI(base_url=self.url, api_key="unused", timeout=self._timeout, http_client=http)


def _key() -> str:
    if not re.fullmatch(r"[!-~]*", key := os.environ.get(KEY_VARIABLE, "").strip()):
        raise JudgeError(f"{KEY_VARIABLE} holds a space or a character that no key has. Set it again.")
    return key


def _checked(url: str) -> str:
    example = "Give one such as http://127.0.0.1:11434/v1, as --llm-url or as url=."
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable()
    except ValueError:
        is_valid = False
    if not is_valid:
        raise InputError(f"The language model has no http or https address, and there is no default. {example}")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise InputError(f"The language model's address may hold no password or query. Put a key in {KEY_VARIABLE}.")
    return url.rstrip("/")
