"""The shapes that every reply shares: JSON, text blocks, money and errors."""

import json
from typing import Any

Json = dict[str, Any]

_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))
_ERROR_TYPES = {
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    504: "timeout_error",
    529: "overloaded_error",
}


class Refusal(Exception):
    """A request that the service answers with an error body."""

    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.message = message
        self.status = status


def encode(value: object) -> bytes:
    # UTF-8 cannot hold a lone surrogate, and Python's escape for one is also JSON's.
    return _ENCODER.encode(value).encode("utf-8", "backslashreplace")


def error_body(status: int, message: str, request_id: str) -> bytes:
    kind = _ERROR_TYPES.get(status, "api_error" if status >= 500 else "invalid_request_error")
    error = {"type": kind, "message": message}
    return encode({"type": "error", "error": error, "request_id": request_id})


def blocks(text: str) -> list[Json]:
    return [{"type": "text", "text": text}]


def money(cents: int) -> Json:
    return {"amount": str(cents), "currency": "USD"}


def budget_limit(cents: int | None) -> Json | None:
    return None if cents is None else {"type": "limit", "max_list_cost": money(cents)}


def present(**fields: object) -> Json:
    """The fields that have a value."""
    return {name: value for name, value in fields.items() if value is not None}
