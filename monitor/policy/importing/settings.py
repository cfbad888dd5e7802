"""Reads a settings.json of Claude Code, as far as it bears on permissions."""

import json
from dataclasses import dataclass
from typing import Any

from monitor.policy.rules.rule import VERDICTS, RuleVerdict

_EXAMPLE = '{"permissions": {"allow": ["Bash(npm test)"]}}'
_MODES = {
    "acceptEdits": "to allow edits, add a rule such as change:/workspace/shop/**",
    "dontAsk": "to deny whatever no rule allows, run with --deny-after 0",
    "plan": "there is no plan to approve, so the allow rules apply from the start",
}


class NotSettings(ValueError):
    """Says what is wrong with the file."""


@dataclass(frozen=True)
class Permissions:
    rules: dict[RuleVerdict, list[str]]
    left_out: list[tuple[str, str]]  # each setting that a policy cannot express, and why


def read_settings(content: bytes) -> Permissions:
    document = _parse(content)
    if not isinstance(document, dict) or not isinstance(document.get("permissions"), dict):
        raise NotSettings(f'it has no "permissions" object, as in {_EXAMPLE}')
    rules = {verdict: _rules(document["permissions"], verdict) for verdict in VERDICTS}
    return Permissions(rules, _left_out(document))


def _parse(content: bytes) -> object:
    try:
        return json.loads(content, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}: {error.msg}"
        problem = f"it is not valid JSON ({where}); look for a comment or a stray comma"
        raise NotSettings(problem if content.strip() else "it is empty") from None
    except UnicodeDecodeError:
        raise NotSettings("it is not UTF-8; save it in that encoding") from None
    except RecursionError:
        raise NotSettings("it is nested too deeply") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    keys = [key for key, _ in pairs]
    for key in ("permissions", *VERDICTS):
        if keys.count(key) > 1:  # only the last would be read
            raise NotSettings(f'it has "{key}" twice; join them')
    return dict(pairs)


def _rules(permissions: dict[str, Any], verdict: RuleVerdict) -> list[str]:
    rules = [] if permissions.get(verdict) is None else permissions[verdict]
    if not isinstance(rules, list):
        raise NotSettings(f"permissions.{verdict} is not a list, as in {_EXAMPLE}")
    for number, rule in enumerate(rules, 1):
        if not isinstance(rule, str):
            raise NotSettings(f"item {number} of permissions.{verdict} is not a string")
    return list(dict.fromkeys(rule.strip() for rule in rules))


def _left_out(document: dict[str, Any]) -> list[tuple[str, str]]:
    found = []
    for key, value in document["permissions"].items():
        if not value or key in (*VERDICTS, "disableBypassPermissionsMode", "disableAutoMode"):
            continue
        if key == "additionalDirectories":
            found.append((key, "to open a folder, add a rule such as read:/workspace/docs/**"))
        elif key != "defaultMode":
            found.append((key, "only the rules in allow, ask and deny are read"))
        elif value != "default":
            found.append((f"{key} {value}", _MODES.get(str(value), "only rules allow a request")))
    if isinstance(hooks := document.get("hooks"), dict) and hooks.get("PreToolUse"):
        found.append(("hooks.PreToolUse", "no hook is run; write a rule for what these stop"))
    if document.get("sandbox"):
        found.append(("sandbox", "set such limits in the agent's environment"))
    return found
