"""The rules that would spare the operator a request from now on."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from monitor.policy.effects.model import (
    READ_ONLY,
    TRANSPARENT,
    Effect,
    PathEffect,
    Reach,
    Run,
    UseTool,
)
from monitor.policy.effects.programs import program_named
from monitor.policy.effects.shell.words import Word, plain_words
from monitor.policy.policy import Allow, Circumstances, Policy, kind_of
from monitor.policy.rules.hosts import HostPattern
from monitor.policy.rules.paths import PathPattern
from monitor.policy.rules.prefixes import Prefix
from monitor.policy.rules.rule import Rule, canonical
from monitor.policy.rules.scopes import CommandSet, Exact, NamePattern, Scope
from monitor.policy.rules.syntax import parse_rule
from monitor.policy.rules.too_wide import runs_anything
from monitor.state.calls import Call

_MOST_RULES = 8  # in one offer: more would not be read
_LONGEST_PREFIX = 7
_SUBCOMMAND = re.compile(r"[a-z][a-z_:-]*|--version|--help")
# With further arguments these can destroy, send or run anything, so the operator must type them.
_NEVER_OFFERED = re.compile(
    r"(?:rm|mv|cp|ln|tee|dd|find|fd|chmod|chown|kill|pkill|killall|shred|truncate|rsync"
    r"|scp|curl|wget|nc|printf|test|wait|sed|[gmn]?awk|gh api|docker compose run"
    r"|git (?:config|submodule foreach|bisect run))(?: |$)"
)
_RUNS_WHAT_FOLLOWS = ("exec", "x", "dlx", "eval", "shell", "ssh")  # as a subcommand of anything
# These can also overwrite a file's changes, so a prefix takes in the word that follows.
_MAY_DISCARD = ("git checkout", "git restore", "git reset")
# How many words it takes to say what these will do.
_WORDS_NEEDED = {
    **dict.fromkeys(("git", "terraform", "helm", "make", "cargo", "pip", "pip3", "go", "mise"), 1),
    **dict.fromkeys(("npm", "pnpm", "yarn", "uv", "docker", "kubectl"), 1),
    **dict.fromkeys(("gh", "aws", "az", "gcloud"), 2),
}
_TAKE_NO_SUBCOMMAND = ("mkdir", "rmdir", "touch", "pytest", "mypy")
_GROUPS = ("git submodule", "git bisect", "git remote", "git worktree", "docker compose")


def offers(call: Call, given: Circumstances, policy: Policy) -> list[tuple[Rule, ...]]:
    """Sets of rules, from narrow to wide, any one of which would get the call allowed."""
    use, decision = call.use, policy.decide(call, given)
    if decision.rules and not isinstance(decision, Allow):
        return []
    judged = policy.judge(use, given)
    in_force = tuple({rule for each in judged for rule in each.coverage.rules})
    due = [effect for each in judged for effect in each.coverage.missing]
    shapes = [(Rule(use.tool, None, Exact(canonical(use))),), *_shapes(kind_of(use), due)]
    alternatives = (
        tuple(replace(rule, agent=who) for rule in shape)
        for shape in dict.fromkeys(shapes)
        for who in ((given.agent, None) if given.agent else (None,))
    )
    return [
        rules
        for rules in alternatives
        if all(map(_can_be_saved, rules))
        and isinstance(Policy(in_force + rules).decide(call, given), Allow)
    ]


def _shapes(tool: str, due: list[Effect]) -> Iterator[tuple[Rule, ...]]:
    if tool != "bash":
        yield from ((Rule(tool, None, scope),) for each in due[:1] for scope in _scopes(each, tool))
        return
    for uses_read_only in (False, True):
        rules = dict.fromkeys(filter(None, (_narrowest(each, uses_read_only) for each in due)))
        if 0 < len(rules) <= _MOST_RULES:
            yield tuple(rule for rule in rules if not any(_is_within(rule, r) for r in rules))


def _scopes(effect: Effect, tool: str) -> Iterator[Scope | None]:
    """From narrow to wide. None is the whole tool."""
    match effect:
        case PathEffect(location=at) if at.is_exact and "*" not in "".join(at.parts):
            if not effect.is_recursive:
                yield PathPattern(at.parts)
            if folder := at.parts if effect.is_recursive else at.parts[:-1]:
                yield PathPattern((*folder, "**"))
        case Reach(address=address) if address.host:
            yield HostPattern(address.host)
        case UseTool(server=server, name=name) if tool in ("mcp", "custom"):
            if "*" not in f"{server}{name}":
                yield NamePattern(server, name)
            return
    yield None


def _narrowest(effect: Effect, uses_read_only: bool) -> Rule | None:
    """None for an effect that comes with its command, and for one that gets no offer."""
    scope: Scope | None = None
    if isinstance(effect, PathEffect) and effect.is_redirection:
        scope = next(_scopes(effect, effect.kind))
        return Rule(effect.kind, None, scope) if scope else None
    if isinstance(effect, Run) and all(TRANSPARENT in each.sets for each in effect.causes()):
        is_in_the_set = uses_read_only and READ_ONLY in effect.sets
        scope = CommandSet(READ_ONLY) if is_in_the_set else _natural_prefix(effect)
    return Rule("bash", None, scope) if scope else None


def _natural_prefix(run: Run) -> Prefix | None:
    """The program and its subcommand, or as many more words as it takes to name what runs."""
    texts = [word.text for word in takewhile(_is_plain, run.bare_words[:_LONGEST_PREFIX])]
    # In `python -m pytest`, it is the last program that has to be named in full.
    names = [re.sub("=.*", "=", text) for text in texts]  # `env A=/bin/x` does not run x
    start = next((at for at in range(len(texts)) if not runs_anything(names[: at + 1])), None)
    if start is None:
        return None
    if start and program_named(texts[0]).takes_a_subcommand and not runs_anything(names[:2]):
        start = 0  # `npm test` names no other program
    length = _naming_length(texts[start:], run)
    return Prefix(tuple(texts[: start + length])) if length else None


def _is_plain(word: Word) -> bool:
    if not word.is_literal or re.match(r"[./]*/(?:dev|proc)/", word.text):
        return False  # `bash /dev/stdin` names no script
    return plain_words(f"x {word.text}") == ("x", word.text)


def _naming_length(texts: list[str], run: Run) -> int:
    """How many of the words say what is to be done. 0 if no prefix is to be offered."""
    program = texts[0].rpartition("/")[2]
    name = " ".join([program, *texts[1:]])
    if _NEVER_OFFERED.match(name):
        return 0
    if name.startswith(_MAY_DISCARD):
        return 3 if len(texts) > 2 and texts[2] not in ("--", "-q", "--quiet") else 0
    if program in _TAKE_NO_SUBCOMMAND or (READ_ONLY in run.sets and run.name == (program,)):
        return 1
    needed = 2 if name.startswith(_GROUPS) else _WORDS_NEEDED.get(program, 0)
    found = len(list(takewhile(_SUBCOMMAND.fullmatch, texts[1 : 1 + max(needed, 1)])))
    if found < needed or (found and texts[found] in _RUNS_WHAT_FOLLOWS):
        return 0
    is_open_ended = run.runs_anything and program == run.program and 1 + found <= len(run.name)
    return 0 if is_open_ended else 1 + found


def _is_within(rule: Rule, other: Rule) -> bool:
    if not (isinstance(rule.scope, Prefix) and isinstance(other.scope, Prefix)):
        return False
    return rule != other and rule.scope.typed[: len(other.scope.typed)] == other.scope.typed


def _can_be_saved(rule: Rule) -> bool:
    """Agents choose these names, and one must not come back from the file as another rule."""
    try:
        return parse_rule(str(rule)) == rule
    except ValueError:
        return False
