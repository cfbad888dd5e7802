"""Environment variables as people really set them. No message here shows a value."""

import re
from collections.abc import Mapping

from monitor.api.errors import ServiceError
from monitor.text import keep_secret

CUSTOM_HEADERS = "ANTHROPIC_CUSTOM_HEADERS"

_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+)[ \t]*:[ \t]*([\t -~]*)", re.ASCII)
_SECRET_NAME = re.compile(r"auth|key|token|secret|pass|cookie|signature|credential|jwt")


def setting(environment: Mapping[str, str], name: str) -> str:
    """Without the blanks and the quotes that an env file can leave around it."""
    value = environment.get(name, "").strip()
    return value[1:-1].strip() if value[:1] in ("'", '"') and value[0] == value[-1] else value


def one_word(value: str, source: str) -> str:
    """A key or an id, which must be fit for a header."""
    if not re.fullmatch(r"[!-~]*", value):
        raise ServiceError(f"{source} holds a space or a character that it cannot: copy it again.")
    return value


def custom_headers(environment: Mapping[str, str]) -> dict[str, str]:
    headers = {}
    for number, line in enumerate(setting(environment, CUSTOM_HEADERS).split("\n"), 1):
        if header := _HEADER.fullmatch(line.strip()):
            name, value = header[1].lower(), header[2]
            headers[name] = value
            # To mask every value would hide a word such as "production" in a request.
            if _SECRET_NAME.search(name):
                keep_secret(value.rpartition(" ")[2])
        elif line.strip():
            raise ServiceError(
                f"Line {number} of {CUSTOM_HEADERS} is not a header: "
                "write `Name: value` in ASCII, one to a line."
            )
    return headers
