"""Turns the terminal's bytes into text that Textual's parser reads rightly, whatever they are.

That parser takes a modifier alone for a key, types out an input method's longer phrases as escape
text, and fails on kitty's alternate keys. https://sw.kovidgoyal.net/kitty/keyboard-protocol/
"""

import re
from codecs import getincrementaldecoder

# Tell apart keys such as Shift+Enter (1), and name a key in the standard layout too (4).
# Text then arrives as plain text, and a modifier alone does not arrive.
KITTY_REQUEST = "\x1b[>5u"
ESCAPE = "\x1b"

_REPORT = re.compile(r"\x1b\[([0-9:;]*)([u~A-FHP-S])")
_UNFINISHED = re.compile(r"\x1b(\[[0-9:;]*)?\Z")
# Shift+Enter as xterm and tmux spell it, and Alt+Enter, which would otherwise be read as Enter.
_NEW_LINE = re.compile(r"\x1b\[27;2;13~|\x1b\r")
_LOCKS_AND_MODIFIERS = {*range(57358, 57361), *range(57441, 57455)}
_CTRL, _RELEASE = 4, 3


class Decoder:
    def __init__(self) -> None:
        self._utf8 = getincrementaldecoder("utf-8")("replace")
        self._unfinished = ""
        self._came_alone = False

    def feed(self, data: bytes) -> str:
        text, self._came_alone = self._unfinished + self._utf8.decode(data), len(data) == 1
        end = found.start() if (found := _UNFINISHED.search(text)) else len(text)
        self._unfinished = text[end:]
        return _REPORT.sub(_plainer, _NEW_LINE.sub("\n", text[:end]))

    def pause(self) -> str:
        """Nothing has followed. What seemed only a beginning may have been a whole key."""
        if self._unfinished in (ESCAPE, f"{ESCAPE}["):
            key, self._unfinished = self._unfinished, ""
            return key
        return self._utf8.decode(b"", final=True) if self._came_alone else ""


def _plainer(report: re.Match[str]) -> str:
    key, state, text, *_ = (field.split(":") for field in f"{report[1]};;".split(";"))
    try:
        code, modifiers = int(key[0] or 1), int(state[0] or 1) - 1
        typed = "".join(chr(int(point)) for point in text if point)
        (chr(code) + typed).encode()
    except (ValueError, OverflowError):  # no character has that number
        return ""
    if code in _LOCKS_AND_MODIFIERS or state[1:] == [str(_RELEASE)]:
        return ""
    if typed and report[2] == "u" and not modifiers & _CTRL:
        return typed
    # Ctrl+C is where it always is in a layout that has no C. No key that answers takes Ctrl.
    is_foreign = modifiers & _CTRL and not chr(code).isascii()
    name = key[2] if is_foreign and key[2:] and len(key[2]) <= 3 else key[0]
    return f"\x1b[{';'.join([name, state[0], text[0]]).rstrip(';')}{report[2]}"
