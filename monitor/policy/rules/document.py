"""Parses the text of a policy file. If it has an error, none of it is loaded."""

import json
import re
import tomllib
import unicodedata
from dataclasses import replace
from difflib import get_close_matches
from typing import Any, NamedTuple

from monitor.policy.rules.projects import Project
from monitor.policy.rules.rule import VERDICTS, Rule, RuleVerdict
from monitor.policy.rules.selectors import NO_SELECTOR, SELECTORS, parse_selector
from monitor.policy.rules.syntax import parse_rule

VERSION = 1
_DOTTED_KEY = re.compile(r"(?m)^(?:[^#=:.\n]*+\.){100}")  # tomllib's memory grows with its square
_MAY_BE_ESCAPED = re.compile(r"""["'\\]|[^ -~]""")
_ADVICE = {
    "Unclosed array": "put a comma after the rule before this, or a ] after the last",
    "Invalid value": 'put quotes round each rule, as in "read", and close each [',
}


class Mistake(Exception):
    def __init__(self, line: int | None, problem: str) -> None:
        self.line, self.problem = line, problem


class Mistakes(Exception):
    """Every error in a file, by line. If the file is not valid TOML, only the first is known."""

    def __init__(self, found: list[Mistake]) -> None:
        self.found = sorted(found, key=lambda mistake: mistake.line or 0)


class Contents(NamedTuple):
    rules: tuple[Rule, ...] = ()  # those of its projects too
    projects: tuple[Project, ...] = ()


def rules_in(text: str, name: str) -> list[Rule]:
    return list(contents_of(text, name).rules)


def contents_of(text: str, name: str) -> Contents:
    """Parse the rules in order, each with `name:line` as its source. Raises Mistakes."""
    try:
        return _Reading(name, text).contents()
    except Mistake as mistake:
        raise Mistakes([mistake]) from None


def quoted(text: str) -> str:
    """As a TOML string in which nothing is hidden from whoever reviews the file."""
    if '"' in text and "'" not in text and text.isprintable():
        return f"'{text}'"
    escaped = json.dumps(text, ensure_ascii=False)
    return "".join(each if each.isprintable() else f"\\U{ord(each):08X}" for each in escaped)


def _not_toml(text: str, complaint: str) -> Mistake:
    advice = 'a list is written allow = ["read", "bash:pytest"], and each key only once'
    if not (found := re.fullmatch(r"(.*) \(at (?:line (\d+), column (\d+)|end.*)\)", complaint)):
        return Mistake(None, f"it is not valid TOML ({complaint})")
    advice = _ADVICE.get(found[1], advice)
    lines = text.rstrip(" \r\n").split("\n")
    line = min(int(found[2] or len(lines)), len(lines))
    if found[3] and not (character := lines[line - 1][int(found[3]) - 1 :][:1]).isascii():
        advice = f"retype the {unicodedata.name(character, 'character').lower()} in plain ASCII"
    return Mistake(line, f"it is not valid TOML ({found[1]}); {advice}")


class _Reading:
    """tomllib gives no positions, so a line number comes from searching the text, in order."""

    def __init__(self, name: str, text: str) -> None:
        if found := _DOTTED_KEY.search(text):
            line = text.count("\n", 0, found.start()) + 1
            raise Mistake(line, "a key here has no dots; put quotes round a rule")
        try:
            self._document = tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            raise _not_toml(text, str(error)) from None
        self._name = name
        self._text = re.sub(r"(?m)^[ \t]*#.*", "", text).replace("'", '"')
        self._at, self._line = 0, 1
        self._mistakes: list[Mistake] = []

    def contents(self) -> Contents:
        version = self._document.get("version", VERSION)
        if type(version) is int and version > VERSION:
            raise self._error("version", f"version {version} needs a newer session-monitor")
        if type(version) is not int or version != VERSION:
            self._mistakes.append(self._error("version", f"write version = {VERSION}"))
        keys = self._meant_keys(self._document, ("version", *VERDICTS, "projects"))
        rules, projects = self._lists(self._document, keys), []
        for key in (key for key, meant in keys.items() if meant == "projects"):
            for name, table in self._project_tables(key).items():
                self._move_to_project(key, name)
                project, its_rules = self._project(name, table)
                projects.append(project)
                rules += its_rules
        if self._mistakes:
            raise Mistakes(self._mistakes)
        return Contents(tuple(rules), tuple(projects))

    def _project_tables(self, key: str) -> dict[str, dict[str, Any]]:
        self._at, self._line = 0, 1
        found = self._document[key] if isinstance(self._document[key], dict) else {"": None}
        tables = {name: table for name, table in found.items() if isinstance(table, dict)}
        if tables != found:
            problem = "start each project with a line that names it, as in [projects.shop]"
            self._mistakes.append(self._error(key, problem))
        return tables

    def _project(self, name: str, table: dict[str, Any]) -> tuple[Project, list[Rule]]:
        if not (name.strip() and name.isprintable()):
            self._mistakes.append(Mistake(self._line, "name the project, as in [projects.shop]"))
        keys, selectors = self._meant_keys(table, (*SELECTORS, *VERDICTS)), {}
        if not (given := [key for key in keys if keys[key] in SELECTORS]):
            self._mistakes.append(Mistake(self._line, f"the project '{name}' {NO_SELECTOR}"))
        for key in given:
            try:
                selectors[keys[key]] = parse_selector(keys[key], table[key])
            except ValueError as error:
                self._mistakes.append(self._error(key, str(error)))
        project = Project(name, **selectors)
        return project, [replace(rule, project=project) for rule in self._lists(table, keys)]

    def _lists(self, table: dict[str, Any], keys: dict[str, str]) -> list[Rule]:
        rules, start = [], (self._at, self._line)
        for key, meant in keys.items():
            for verdict in (verdict for verdict in VERDICTS if verdict == meant):
                self._at, self._line = start
                rules += self._list(key, table[key], verdict)
        return rules

    def _list(self, key: str, entries: object, verdict: RuleVerdict) -> list[Rule]:
        self._line_of_key(key)
        if not isinstance(entries, list):
            problem = f'write {verdict} as a list: {verdict} = ["…", "…"]'
            self._mistakes.append(Mistake(self._line, problem))
            return []
        rules = []
        for entry in entries:
            try:
                rules.append(self._rule(entry, verdict))
            except Mistake as mistake:
                self._mistakes.append(mistake)
        return rules

    def _rule(self, entry: object, verdict: RuleVerdict) -> Rule:
        written = entry if isinstance(entry, dict) else {"rule": entry}
        keys = self._meant_keys(written, ("rule", "reason", "except"))
        fields = {meant: written[key] for key, meant in keys.items()}
        typed, reason = fields.get("rule"), fields.get("reason", "")
        if not (isinstance(typed, str) and isinstance(reason, str)):
            problem = f'write each of {verdict} as "RULE" or {{ rule = "RULE", reason = "WHY" }}'
            raise Mistake(self._line_of(str(typed or entry)), problem)
        start = _MAY_BE_ESCAPED.split(typed)[0]
        line = self._line_of(f'"{start}"' if start == typed else f'"{start}')
        exceptions = fields.get("except", [])
        if not (isinstance(exceptions, list) and all(isinstance(e, str) for e in exceptions)):
            raise Mistake(line, 'write except as a list of rules: except = ["…", "…"]')
        try:
            source, why = f"{self._name}:{line}", reason.strip() or None
            return parse_rule(typed, verdict, reason=why, source=source, exceptions=exceptions)
        except ValueError as error:
            raise Mistake(line, f"'{typed}': {error}") from None

    def _meant_keys(self, table: dict[str, Any], known: tuple[str, ...]) -> dict[str, str]:
        """Map each key to the known key that it means, and record an error for each unknown one."""
        meant = {}
        for key in table:
            close = [key] if key in known else get_close_matches(key.lower(), known, 1)
            if key not in known:
                advice = f"did you mean '{close[0]}'?" if close else f"use {', '.join(known)}"
                self._mistakes.append(self._error(key, f"'{key}' is not a key here; {advice}"))
            if close:
                meant[key] = close[0]
        return meant

    def _line_of(self, text: str) -> int:
        return self._move_to(self._text.find(text, self._at))

    def _line_of_key(self, key: str) -> int:
        """A key starts its line, unless it is in `{ rule = … }`."""
        pattern = re.compile(rf'(?m)^[ \t\[]*("?){re.escape(key)}\1[ \t]*[=.\]]')
        found = pattern.search(self._text, self._at)
        return self._move_to(found.start()) if found else self._line_of(key)

    def _move_to_project(self, key: str, name: str) -> None:
        self._at, self._line = 0, 1
        dotted = rf'{re.escape(key)}"?[ \t]*\.[ \t]*"?{re.escape(name)}"?[ \t]*[=.\]]'
        if found := re.search(dotted, self._text):
            self._move_to(found.start())
        else:
            self._line_of_key(key)
            self._line_of_key(name)

    def _move_to(self, at: int) -> int:
        """Move to a position and return its line. For -1 (not found), return the current line."""
        if at >= 0:
            self._line += self._text.count("\n", self._at, at)
            self._at = at + 1
        return self._line

    def _error(self, key: str, problem: str) -> Mistake:
        """An error at the key's next occurrence. The search position is left unchanged."""
        position, line = (self._at, self._line), self._line_of_key(key)
        self._at, self._line = position
        return Mistake(line, problem)
