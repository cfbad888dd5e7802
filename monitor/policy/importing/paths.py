"""Translates `Read(…)`, `Edit(…)` and `Write(…)`, whose paths are written as in .gitignore.

Only `//` starts an absolute path. `/a`, `./a` and `a` are in the project, and `~/a` is at home.
"""

import posixpath
import re

from monitor.policy.importing.translation import Rules, Translation

# Characters that are special in .gitignore, that people expect to be, or that a rule cannot hold.
_SPECIAL = re.compile(r"\\.|\[[^/\]]*\]|\{[^/}]*\}|[?,\\]")


def translate_path(pattern: str, tools: Rules, *, allows: bool) -> Translation:
    if pattern.startswith("!"):
        return Translation((), "it is an exception; give the other rule an `except` list")
    is_absolute = pattern.startswith("//")
    path = _pattern(re.sub(r"^~(?=/|$)", "", pattern), is_absolute)
    plain = re.sub(r"(?<=[^/])\*{2,}|\*{2,}(?=[^/])", "*", _SPECIAL.sub("*", path))
    rules = [f"{tool}:{plain}" for tool in tools] if allows else _guards(tools, plain)
    wider = [rules, _guards(tools, "**")]
    if not is_absolute:
        folder = "home" if pattern.startswith("~") else "working"
        return Translation(
            (), f"the agent's {folder} folder is not known; give its full path", wider
        )
    if plain != path or ".." in pattern.split("/"):
        return Translation((), "only * and ** are special in a path", wider)
    return Translation(rules, wider=wider)


def _pattern(typed: str, is_absolute: bool) -> str:
    parts = [part for part in posixpath.normpath(f"/{typed}").split("/") if part]
    if not is_absolute and parts[:1] != ["**"]:
        parts.insert(0, "**")
    if (typed.endswith("/") or not parts) and parts[-1:] != ["**"]:
        parts.append("**")
    return "/" * (parts[0] != "**") + "/".join(parts)


def _guards(tools: Rules, path: str) -> Rules:
    if "read" not in tools:
        return [f"{'change' if tool in ('edit', 'write') else tool}:{path}" for tool in tools]
    # Claude Code does not let a file be changed that may not be read. It leaves such files out of
    # a listing, whereas `glob:**/.env` would hold back every listing.
    return [f"read:{path}", f"change:{path}", *[f"glob:{path}"] * path.startswith("/")]
