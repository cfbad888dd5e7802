"""What can go wrong with a request. Each error's text is a sentence for the operator."""

import time
from collections.abc import Callable
from contextlib import suppress

import httpx
from socksio import SOCKSError

from monitor.api.clock import http_date
from monitor.protocol.wire import loads
from monitor.text import one_line

MAY_HAVE_ENDED = (400, 404, 409, 410)  # what an archived or a deleted session may answer
NOT_WHILE_READ_ONLY = "Nothing is sent while --read-only is on."

_RETRIED = (408, 409, 429)
_BEFORE_SENDING = (
    httpx.ConnectError,
    httpx.ConnectTimeout,
    httpx.PoolTimeout,
    httpx.ProxyError,
    SOCKSError,
)


class ServiceError(Exception):
    status: int | None = None
    retryable = False
    retry_after = 0.0
    may_have_acted = False  # a POST that ended this way could still have taken effect


class Unreachable(ServiceError):
    retryable = True

    def __init__(self, cause: Exception, sentence: Callable[[str], str]) -> None:
        self.timed_out = isinstance(cause, httpx.ReadTimeout)
        self.may_have_acted = not isinstance(cause, _BEFORE_SENDING)
        why = one_line(str(cause)).rstrip(".")
        is_timeout = isinstance(cause, httpx.TimeoutException)
        super().__init__(sentence(why or ("no reply" if is_timeout else "link lost")))


class BadReply(ServiceError):
    """Something answered, but not as the service does."""

    retryable = may_have_acted = True


class TooLarge(ServiceError):
    may_have_acted = True

    def __init__(self, what: str, limit: int) -> None:
        super().__init__(
            f"The service sent {what} of more than {limit // 2**20} MiB, which was not read, so "
            "the queue may be incomplete: look at the session in the Console."
        )


class Refused(ServiceError):
    """An error status. `words` is for the operator: the service may change it at any time."""

    def __init__(self, response: httpx.Response, body: str, advice: str | None = None) -> None:
        self.status = status = response.status_code
        message = error_message(body)
        self.is_from_service = message is not None
        if response.is_redirect:
            message = "a redirect, which is never followed"
            advice = "set ANTHROPIC_BASE_URL to the final address"
        self.words = message or f"{one_line(response.reason_phrase)}, not in this API's format"
        request_id = response.headers.get("request-id")
        self.reference = f" (request {one_line(request_id)})" if request_id else ""
        told = response.headers.get("x-should-retry")
        self.retryable = told == "true" if told else status in _RETRIED or status >= 500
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


def _retry_after(headers: httpx.Headers) -> float:
    def until(date: str) -> float:
        """By the clock that wrote the date."""
        return (http_date(date) or 0) - (http_date(headers.get("date", "")) or time.time())

    readings: list[tuple[str, Callable[[str], float]]] = [
        ("retry-after-ms", lambda value: float(value) / 1000),
        ("retry-after", float),
        ("retry-after", until),
    ]
    for name, seconds in readings:
        with suppress(KeyError, ValueError):
            return min(max(0.0, seconds(headers[name])), 300.0)
    return 0.0
