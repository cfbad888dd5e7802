"""Bash's own commands."""

import re
from collections.abc import Iterator

from monitor.policy.effects.forms import Arguments, Form, Starts
from monitor.policy.effects.locations import ANYWHERE, locate
from monitor.policy.effects.model import READ_ONLY, ChangeShell, Effect, Enter, SetVariable
from monitor.policy.effects.shell.lines import ASSIGNMENT
from monitor.policy.effects.shell.words import Word
from monitor.policy.effects.variables import assignment, is_harmless

_ASSIGNING_FORMAT = re.compile(r"-v.*|--|.*%[^a-zA-Z%]*+[hjlLtz]*+n.*", re.DOTALL)


def _changes_the_shell(_: Arguments) -> Iterator[Effect]:
    yield ChangeShell()


def _enters(found: Arguments) -> Iterator[Effect]:
    if not found.operands and found.name == ["cd"]:
        yield Enter(locate(Word("~", "/")))
    elif not found.operands or re.fullmatch(r"-|[+-]\d+", found.operands[0].text):
        yield Enter(ANYWHERE)
    else:
        yield Enter(found.locate(found.operands[0]))


def _declares(found: Arguments) -> Iterator[Effect]:
    needs_a_rule = found.name != ["export"] or bool(found.options) or not found.operands
    for word in found.operands:
        if not (parts := ASSIGNMENT.fullmatch(word.text)):
            needs_a_rule = True
        elif is_harmless(parts[1], value := word._replace(text=parts[2])):
            yield SetVariable(parts[1], value, outlasts_command=True, is_harmless=True)
        else:
            needs_a_rule = True
            yield from assignment(parts[1], value, found.folder, outlasts_command=True)
    if needs_a_rule:
        yield ChangeShell()


def _evaluates(found: Arguments) -> Iterator[Effect | Starts]:
    yield ChangeShell()
    yield Starts(found.words[1:] if found.name == ["eval"] else found.operands[:1], is_script=True)


def _printf_assigns(found: Arguments) -> bool:
    formats = found.words[1:2]
    return any(not word.is_literal or _ASSIGNING_FORMAT.fullmatch(word.text) for word in formats)


def _printed(found: Arguments) -> str:
    return " ".join(word.text for word in found.operands).replace("\\n", "\n")


ROWS = [
    Form("cd|pushd|popd", "-L -P", "text", READ_ONLY, effects=_enters,
         examples=["cd /app", "cd", "cd -"], but_not=["cd a b", "cd a*"]),
    Form("pwd|true|false|type|:", "*", "text...", READ_ONLY,
         examples=["pwd -P", "type ls"], but_not=["type $X"]),
    Form("echo|printf", "*", "text...", READ_ONLY, prints=_printed, options_first=True,
         examples=["echo -n a *", "printf '%s\\n' a"], but_not=["echo $TOKEN"]),
    Form("cat|tee", prints=lambda found: found.input,
         examples=["cat <<'E'\na\nE"], but_not=["wc"]),
    Form("test", "*", "list...", READ_ONLY, examples=["test -f a"], but_not=["test -f $A"]),
    Form("command", "-v -V", "text...", READ_ONLY, when="-v -V", options_first=True,
         examples=["command -v make"], but_not=["command make", "command rm -v a"]),
    Form("export", "", "text...", READ_ONLY, effects=_declares,
         examples=["export CI=1"], but_not=["export PATH=/a", "export", "export -n CI=1"]),
    Form("declare|typeset|readonly|local", "*", "text...", effects=_declares,
         examples=["declare -x A=b"], but_not=["echo A=b"]),
    Form("source|.", "", "mention...", effects=_changes_the_shell, input_role="code",
         examples=["source .venv/bin/activate", ". ./env.sh"], but_not=["./env.sh"]),
    Form("eval|trap", "*", "text...", effects=_evaluates, input_role="code",
         examples=["eval ls", "trap 'rm a' EXIT"], but_not=["echo eval"]),
    Form("exec", "-c -l -a=", "command", effects=_changes_the_shell,
         examples=["exec ls"], but_not=["ls exec"]),
    # Whatever leaves a trace in the shell besides the working folder, and bash's reserved words
    Form("alias|bg|bind|break|caller|compgen|complete|compopt|continue|disown|enable|exit|fc|fg"
         "|getopts|hash|history|jobs|let|logout|mapfile|read|readarray|return|set|shift|shopt"
         "|suspend|ulimit|umask|unalias|unset|!|[[|]]|{|}|case|coproc|do|done|elif|else|esac|fi"
         "|for|function|if|in|select|then|until|while|%*",
         operands="mention...", options="*", effects=_changes_the_shell,
         examples=["set -e", "unset PATH", "hash -p /x ls", "%1"], but_not=["echo set"]),
    Form("alias|coproc", runs_anything=True, examples=["alias ls=rm"], but_not=["unalias ls"]),
    Form("printf", test=_printf_assigns, effects=_changes_the_shell,
         examples=["printf -v PATH a", "printf %n PATH", "printf *"], but_not=["printf %s -v"]),
    # -v evaluates a subscript, and so any command in it.
    Form("test|[", test=lambda found: any(word.may_be("-v") for word in found.words),
         effects=_changes_the_shell,
         examples=["test -v 'a[$(ls)]'", "test *"], but_not=["test -f a"]),
    Form("wait", test=lambda found: not all(word.text.isdigit() for word in found.words[1:]),
         effects=_changes_the_shell, examples=["wait -p PATH"], but_not=["wait 12"]),
]  # fmt: skip
