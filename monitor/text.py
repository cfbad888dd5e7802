"""Makes untrusted text safe to show.

Whatever goes in, what comes out holds no character that a terminal acts on or leaves unseen,
apart from line breaks. Each such character is replaced by a mark that names it: ‹ESC›, ‹U+202E›.
"""

import json
import re
import unicodedata
from collections.abc import AsyncIterator
from functools import lru_cache

MARK = re.compile(r"‹(?:ESC|CR|NUL|BEL|BS|DEL|U\+[0-9A-F]{4,6}|[\d,]+ [a-z ]+|a secret)›")
BLANK_MARK = re.compile("[⇥␣⏎]+")

_NAMES = {"\x00": "NUL", "\x07": "BEL", "\x08": "BS", "\r": "CR", "\x1b": "ESC", "\x7f": "DEL"}
# Letters and symbols by category, yet drawn as nothing.
_BLANK_GLYPHS = frozenset("\u034f\u115f\u1160\u17b4\u17b5\u2800\u3164\uffa0\U0001d159")
_EMOJI = "\u2190-\u2bff\U0001f000-\U0001faff"
_JOINING_SCRIPTS = "\u0620-\u06d3\u0900-\u0dff"
_UNUSUAL = r"[^\n -~]"
_UNUSUAL_ANYWHERE = re.compile(_UNUSUAL)
# In prose, some invisible characters are spelling. They pass only in the places where they are.
_UNUSUAL_IN_PROSE = re.compile(
    "(?P<spelling>"
    "\U0001f3f4\U000e0067\U000e0062[\U000e0061-\U000e007a]{3}\U000e007f"  # a British flag
    f"|[{_EMOJI}][\ufe0e\ufe0f]?(?:\u200d[{_EMOJI}]\ufe0f?){{0,4}}"
    "|[\xa9\xae\u203c\u2049\u2122\u2139\u3030\u303d\u3297\u3299]\ufe0f|[#*0-9]\ufe0f\u20e3"
    f"|(?<=[{_JOINING_SCRIPTS}])[\u200c\u200d](?=[{_JOINING_SCRIPTS}])"
    "|[\xa0\u2009\u202f\u3000]"
    f")|{_UNUSUAL}"
)
_BLANK_LINES = re.compile(r"\n(?:[ \t]*+\n){3,}+")
_SPACES = re.compile(" " * 40 + " *")
_TRAILING_SPACES = re.compile(r"(?<! ) ++$", re.MULTILINE)

_JSON_STRING_OR_NUMBER = re.compile(r'"(?:[^"\\]++|\\.)*+"|[\d.eE+-]*\d')
_SHORTEST_SECRET = 12  # hiding a shorter one would blank out ordinary words of a command
_SECRET_MARK = "‹a secret›"
_secrets: list[str] = []  # longest first, since one may contain another


def keep_secret(secret: str) -> None:
    """Never show or write this, not even where an agent prints it or the service echoes it."""
    if len(secret) >= _SHORTEST_SECRET:
        spellings = {secret, _escaped(secret), _escaped(secret, ensure_ascii=False)}
        _secrets[:] = sorted({*_secrets, *spellings}, key=len, reverse=True)


def without_secrets(text: str) -> str:
    for secret in _secrets:
        text = text.replace(secret, _SECRET_MARK)
    return text


def json_without_secrets(line: str) -> str:
    """Masks each value by itself, so that a line of ASCII JSON stays valid, and ASCII."""

    def masked(token: re.Match[str]) -> str:
        value = str(json.loads(token[0]))
        return token[0] if (shown := without_secrets(value)) == value else json.dumps(shown)

    has_one = any(_escaped(secret) in line for secret in _secrets)
    return _JSON_STRING_OR_NUMBER.sub(masked, line) if has_one else line


async def chunks_without_secrets(
    chunks: AsyncIterator[bytes], *, same_size: bool = False
) -> AsyncIterator[bytes]:
    """With `same_size`, a secret becomes asterisks, so that the offsets in a file stay right."""
    secrets = [secret.encode(errors="surrogateescape") for secret in _secrets]
    longest, held = max(map(len, secrets), default=0), b""
    async for chunk in chunks:
        held += chunk
        for secret in secrets:
            held = held.replace(secret, b"*" * len(secret) if same_size else _SECRET_MARK.encode())
        if (ready := len(held) - longest) > 0:  # the rest may be the start of a secret
            yield held[:ready]
            held = held[ready:]
    yield held


def _escaped(text: str, ensure_ascii: bool = True) -> str:
    return json.dumps(text, ensure_ascii=ensure_ascii)[1:-1]


def visible(text: str, *, exact: bool = False) -> str:
    """Text for reading or, with `exact`, for approving: then even tabs and joiners are marked."""
    text = without_secrets(text)
    if exact:
        text = _TRAILING_SPACES.sub(lambda run: "␣" * len(run[0]), text).replace("\t", "⇥   ")
        return _UNUSUAL_ANYWHERE.sub(_shown, text)
    if text.isascii() and text.replace("\n", "").isprintable():  # most text, and far quicker
        return text
    return _UNUSUAL_IN_PROSE.sub(_shown, text.replace("\r\n", "\n").replace("\t", "    "))


def copyable(text: str) -> str:
    """Text for a field or the clipboard, where a tab is kept."""
    return "\t".join(map(visible, text.split("\t")))


def one_line(text: str, limit: int = 300, *, exact: bool = False) -> str:
    """The start of the text on a single line, ending in … if there is more."""
    text = without_secrets(text)
    start = visible(fold_blanks(text[:limit]), exact=exact)
    line = start.replace("\n", "⏎") if exact else " ".join(start.split())
    return f"{line}…" if len(text) > limit else line


def fold_blanks(text: str) -> str:
    """Count long runs of blanks, so that they cannot push what follows out of sight."""
    text = _BLANK_LINES.sub(lambda run: f"\n‹{run[0].count(chr(10)) - 1:,} blank lines›\n", text)
    return _SPACES.sub(lambda run: f" ‹{len(run[0]):,} spaces› ", text)


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def duration(seconds: float) -> str:
    minutes, secs = divmod(int(round(max(seconds, 0), 1)), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    if days:
        return f"{days}d{hours:02}h"
    if hours:
        return f"{hours}h{minutes:02}m"
    return f"{minutes}m{secs:02}s" if minutes else f"{secs}s"


def _shown(found: re.Match[str]) -> str:
    character = found[0]
    if found.lastgroup or not (_is_unseen(character) or _is_stray_accent(found)):
        return character
    return f"‹{_NAMES.get(character) or f'U+{ord(character):04X}'}›"


@lru_cache(maxsize=8192)
def _is_unseen(character: str) -> bool:
    return (
        not character.isprintable()
        or character in _BLANK_GLYPHS
        or "VARIATION SELECTOR" in unicodedata.name(character, "")
    )


def _is_stray_accent(found: re.Match[str]) -> bool:
    """A combining mark takes no cell, so one with no letter to sit on, or a pile, would hide."""
    if not unicodedata.category(found[0]).startswith("M"):
        return False
    before = found.string[max(0, found.start() - 4) : found.start()]
    kinds = "".join(unicodedata.category(character)[0] for character in before)
    return not kinds.rstrip("M").endswith("L")
