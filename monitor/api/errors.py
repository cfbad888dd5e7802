"""What can go wrong with a request. Each error's text is a sentence for the operator."""

import time
from collections.abc import Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime

import httpx

from monitor.protocol.wire import loads
from monitor.text import one_line

_RETRIED = (408, 409, 429)


class ServiceError(Exception):
    status: int | None = None
    retryable = False
    retry_after = 0.0
    may_have_acted = False  # a POST that ended this way could still have taken effect


class Unreachable(ServiceError):
    retryable = True

    def __init__(self, host: str, cause: httpx.RequestError) -> None:
        self.timed_out = isinstance(cause, httpx.ReadTimeout)
        self.may_have_acted = not isinstance(
            cause, httpx.ConnectError | httpx.ConnectTimeout | httpx.PoolTimeout
        )
        why = one_line(str(cause)).rstrip(".") or ("no reply" if self.timed_out else "link lost")
        super().__init__(f"Cannot reach {host} ({why}): check your network and ANTHROPIC_BASE_URL.")


class BadReply(ServiceError):
    """Something answered, but not as the service does: often a proxy."""

    retryable = may_have_acted = True


class Refused(ServiceError):
    def __init__(self, response: httpx.Response, advice: str | None = None) -> None:
        self.status = status = response.status_code
        self.is_from_service = error_message(response.text) is not None
        self.words = _words(response)
        request_id = response.headers.get("request-id")
        self.reference = f" (request {one_line(request_id)})" if request_id else ""
        told = response.headers.get("x-should-retry")
        self.retryable = told == "true" if told else status in _RETRIED or status >= 500
        if status == 409 and "archived" in self.words.lower():
            self.retryable = False
        self.retry_after = _retry_after(response.headers)
        self.may_have_acted = status >= 500 or status == 408
        said = f"The service answered {status}{self.reference}: {self.words.rstrip('.')}"
        super().__init__(f"{said}; {advice}." if advice else f"{said}.")


def error_message(text: str) -> str | None:
    """The message in an error body."""
    with suppress(ValueError):
        match loads(text):
            case {"error": {"message": str(message)}}:
                return one_line(message, 600)
    return None


def _words(response: httpx.Response) -> str:
    if response.is_redirect:
        return "a redirect, which is never followed; set ANTHROPIC_BASE_URL to the final address"
    return error_message(response.text) or f"{one_line(response.reason_phrase)}, from a proxy"


def _retry_after(headers: httpx.Headers) -> float:
    readings: list[tuple[str, Callable[[str], float]]] = [
        ("retry-after-ms", lambda value: float(value) / 1000),
        ("retry-after", float),
        ("retry-after", lambda value: parsedate_to_datetime(value).timestamp() - time.time()),
    ]
    for name, seconds in readings:
        with suppress(KeyError, ValueError, OverflowError):
            return min(max(0.0, seconds(headers[name])), 300.0)
    return 0.0
