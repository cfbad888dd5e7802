"""The policy file. It is taken whole or not at all, and changed without losing a comment."""

import os
import re
import shutil
import tempfile
import tomllib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from platformdirs import user_config_path

from monitor.policy.rules import EFFECTS, Effect, Rule, parse_rule, slip_in
from monitor.text import without_secrets

VERSION = 1
LARGEST = 4 * 2**20  # bytes: some 100,000 rules

STARTER = """\
# What session-monitor answers for you. Deny beats ask, and ask beats allow.
# Whatever no rule covers is put to you. A policy is not a sandbox.
# Try a rule with: session-monitor policy check --command 'git status | head'
version = 1

allow = [
  # "bash:@read-only",              # commands that only look, such as ls, grep and git diff
  # "bash:pytest",                  # commands that start with these words
  # "read",                         # a whole tool
  # "edit:/workspace/shop/**",      # a file tool, within a folder
  # "web_fetch:docs.python.org",    # one host
  # "mcp:github/get_*",             # some tools of an MCP server
  # "reviewer=bash:ruff check",     # any of these, for one agent
]

ask = [
  # "edit:**/.github/**",
  # "write:**/.github/**",
]

deny = [
  # { rule = "bash:git push", reason = "Leave pushing to me." },
]
"""

# Enough of TOML to say on which line a key or a rule stands, which tomllib does not.
_TOKEN = re.compile(
    r'#.*|"""(?:\\[\s\S]|[^\\])*?"{3,5}|\'\'\'[\s\S]*?\'{3,5}'
    r"""|"(?:\\.|[^"\\])*+"|'[^']*+'|[\w-]+|\n"""
)


class PolicyError(Exception):
    def __init__(self, path: Path, line: int | None, problem: str) -> None:
        super().__init__(f"{path}:{line}: {problem}" if line else f"{path}: {problem}")
        self.path, self.line, self.problem = path, line, problem


def default_path() -> Path:
    return user_config_path("session-monitor") / "policy.toml"


@dataclass(frozen=True)
class PolicyFile:
    path: Path

    def read(self) -> tuple[Rule, ...]:
        """Raises PolicyError, for a file that is absent too."""
        return tuple(_Reading(self.path, self._text()).rules())

    def stamp(self) -> tuple[int, ...] | None:
        """Differs once the file has changed. None if there is none."""
        try:
            status = self.path.stat()
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:  # it may be there, with rules that deny: `read` will say why not
            return (error.errno or 0,)
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def create(self) -> None:
        """Write the starter file. Raises FileExistsError rather than overwrite one."""
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self.path.open("x", encoding="utf-8") as file:
            file.write(STARTER)

    def add(self, rules: Iterable[Rule]) -> None:
        import tomlkit

        def append(document: Any, present: list[Rule]) -> None:
            for rule in dict.fromkeys(rules):
                if without_secrets(str(rule)) != str(rule):
                    raise PolicyError(self.path, None, "a rule that holds the API key is not saved")
                if rule in present:
                    continue
                entries = document.setdefault(rule.effect, tomlkit.array())
                is_tables = isinstance(entries, tomlkit.items.AoT)
                entry: Any = _quoted(str(rule))
                if rule.reason or is_tables:
                    table = tomlkit.table() if is_tables else tomlkit.inline_table()
                    table.update({"rule": entry} | ({"reason": rule.reason} if rule.reason else {}))
                    entry = table
                entries.append(entry)
                if not is_tables and "\n" not in entries.as_string():
                    entries.multiline(True)

        self._change(append)

    def remove(self, rule: Rule) -> None:
        def delete(document: Any, present: list[Rule]) -> None:
            listed = [each for each in present if each.effect == rule.effect]
            for at in reversed(range(len(listed))):
                if listed[at] == rule:
                    del document[rule.effect][at]

        if self.stamp():
            self._change(delete)

    def _text(self) -> str:
        try:
            with self.path.open("rb") as file:
                content = file.read(LARGEST + 1)
            if len(content) > LARGEST:
                raise PolicyError(self.path, None, "it is over 4 MiB; is it the policy file?")
            return content.decode("utf-8-sig")
        except FileNotFoundError:
            problem = "there is no such file; `session-monitor policy init` writes one"
        except OSError as error:
            problem = f"it cannot be read ({error.strerror})"
        except UnicodeDecodeError:
            problem = "it is not UTF-8; save it in that encoding"
        raise PolicyError(self.path, None, problem)

    def _change(self, edit: Callable[[Any, list[Rule]], None]) -> None:
        import tomlkit

        before = self._text() if self.stamp() else STARTER
        present = _Reading(self.path, before).rules()
        document = tomlkit.parse(before.replace("\r\n", "\n"))
        edit(document, present)
        after = document.as_string().replace("\n", "\r\n" if "\r\n" in before else "\n")
        if after == before:
            return
        try:
            _Reading(self.path, after).rules()  # never leave a file that the next launch refuses
            if len(content := after.encode()) > LARGEST:
                raise PolicyError(self.path, None, "it would be over 4 MiB")
            _replace(self.path.resolve(), content)
        except PolicyError as error:
            raise PolicyError(self.path, None, f"not saved: {error.problem}") from None
        except (OSError, UnicodeEncodeError) as error:
            raise PolicyError(self.path, None, f"not saved: {error}") from None


def _quoted(text: str) -> Any:
    import tomlkit

    if '"' in text and "'" not in text and text.isprintable():
        return tomlkit.string(text, literal=True)
    return tomlkit.string(text)


def _replace(path: Path, content: bytes) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if path.exists():
        path.open("ab").close()  # renaming would get past a file that was made read-only
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)


class _Reading:
    def __init__(self, path: Path, text: str) -> None:
        self._path = path
        try:
            self._document = tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            found = re.fullmatch(r"(.*) \(at (?:line (\d+).*|end of document)\)", str(error))
            line = found and int(found[2] or text.rstrip().count("\n") + 1)
            raise PolicyError(
                path,
                line,
                f"it is not valid TOML ({found[1] if found else error}); "
                'a list is written allow = ["read", "bash:pytest"], and each key only once',
            ) from None
        self._tokens: list[tuple[str, int]] = []
        line = 1
        for token in _TOKEN.findall(text):
            if token[0] in "\"'":
                self._tokens.append((tomllib.loads(f"text = {token}")["text"], line))
            elif token[0] not in "#\n":
                self._tokens.append((token, line))
            line += token.count("\n")
        self._at = 0

    def rules(self) -> list[Rule]:
        version = self._document.get("version", VERSION)
        if type(version) is int and version > VERSION:
            raise self._error("version", f"version {version} needs a newer session-monitor")
        if type(version) is not int or version != VERSION:
            raise self._error("version", f"write version = {VERSION}")
        self._check_keys(self._document, ("version", *EFFECTS))
        rules = []
        for effect in (effect for key in self._document for effect in EFFECTS if effect == key):
            self._at = 0
            self._line_of(effect)
            if not isinstance(entries := self._document[effect], list):
                raise self._error(None, f'write {effect} as a list: {effect} = ["…", "…"]')
            rules += [self._rule(entry, effect) for entry in entries]
        return rules

    def _rule(self, entry: object, effect: Effect) -> Rule:
        fields = entry if isinstance(entry, dict) else {"rule": entry}
        self._check_keys(fields, ("rule", "reason"))
        typed, reason = fields.get("rule"), fields.get("reason", "")
        if not (isinstance(typed, str) and isinstance(reason, str)):
            problem = f'write each of {effect} as "RULE" or {{ rule = "RULE", reason = "WHY" }}'
            raise self._error(typed if isinstance(typed, str) else str(entry), problem)
        line = self._line_of(typed)
        try:
            source = f"{self._path.name}:{line}"
            rule = parse_rule(typed, effect, reason=reason.strip() or None, source=source)
        except ValueError as error:
            raise PolicyError(self._path, line, f"'{typed}': {error}") from None
        if slip := slip_in(rule):
            raise PolicyError(self._path, line, slip)
        return rule

    def _check_keys(self, table: dict[str, Any], known: tuple[str, ...]) -> None:
        for key in table:
            if key not in known:
                close = get_close_matches(key.lower(), known, 1)
                advice = f"did you mean '{close[0]}'?" if close else f"use {', '.join(known)}"
                raise self._error(key, f"'{key}' is not a key here; {advice}")

    def _line_of(self, text: str | None) -> int:
        """Where it next stands or, failing that, where the last thing found does."""
        for at in range(self._at, len(self._tokens)):
            if self._tokens[at][0] == text:
                self._at = at + 1
                break
        return self._tokens[max(0, self._at - 1)][1]

    def _error(self, near: str | None, problem: str) -> PolicyError:
        return PolicyError(self._path, self._line_of(near), problem)
