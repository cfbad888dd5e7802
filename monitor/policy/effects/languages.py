"""What a script in the language of sed, awk or jq does besides printing its input.

Each reader accepts only spellings on which the common implementations agree.
"""

import re
from typing import NamedTuple


class ScriptEffects(NamedTuple):
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    shows_environment: bool = False
    is_understood: bool = True  # false if it may run a command, or open files that it does not name


def _delimited(group: str) -> str:
    """A regular expression up to its closing delimiter, which the named group has matched."""
    # Implementations disagree on whether a delimiter within brackets ends it, so none may be there.
    other = rf"(?!(?P={group}))"
    brackets = rf"\[\^?+\]?+(?:{other}[^\]\[\\\n]|\\{other}[^\]\[\n]|\[:[a-z]++:\])*+\]"
    return rf"(?:{other}[^\\\[\n]|\\.|{brackets})*+(?P={group})"


def _sed_address(group: str) -> str:
    pattern = rf"(?:(?=/)|\\)(?P<{group}>[/|\#,%@!:_~]){_delimited(group)}[IM]*+"
    return rf"(?:[+~]?\d++(?:~\d++)?|\$|{pattern})"


_SED_END = r"[ \t]*+(?=[;\n}]|\Z)"
_SED_COMMAND = re.compile(
    rf"""[\s;]*+ (?:{_sed_address("first")} (?:[ ]*+,[ ]*+{_sed_address("last")})?)? [ !]*+
    (?: [{{}}] | \#.*+ | \Z
      | (?:[=dDgGhHnNpPxzF] | [lqQ][ ]*+\d*+ | [:btT][ ]*+\w*+) {_SED_END}
      | [aic] (?:\\\n)? (?:[^\\\n]|\\[\s\S])*+
      | [rR][ ]*+ (?P<read>.++)
      | [wW][ ]*+ (?P<written>.++)
      | [sy] (?P<mark>[/|\#,%@!:_~+=;]) {_delimited("mark")}
        (?:(?!(?P=mark))[^\\\n]|\\[\s\S])*+ (?P=mark)
        [gpiImM\d]*+ (?:w[ ]*+(?P<replaced>.++) | {_SED_END})
    )""",
    re.VERBOSE | re.ASCII,
)
# BSD's sed takes the rest of the line as the label, and then reads the next line as commands.
_SED_TEXT_AFTER_LABEL = re.compile(r"^[^:btT\n]*+[:btT][^;\n]*+;.*\\\n", re.MULTILINE)


def read_sed(text: str) -> ScriptEffects:
    reads: list[str] = []
    writes: list[str] = []
    at = 0
    while at < len(text):
        if not (command := _SED_COMMAND.match(text, at)):
            return ScriptEffects(tuple(reads), tuple(writes), is_understood=False)
        reads += filter(None, [command["read"]])
        writes += filter(None, [command["written"], command["replaced"]])
        at = command.end()
    is_understood = not _SED_TEXT_AFTER_LABEL.search(text)
    return ScriptEffects(tuple(reads), tuple(writes), is_understood=is_understood)


_AWK_TOKEN = re.compile(
    r"""[ \t]++ | \#.*+ | (?P<token>"(?:[^"\\\n]|\\.)*+" | [A-Za-z_]\w*+ | [\d.]++
    | \|\| | && | \+\+ | -- | >[>=] | [-+*/%^!<>=~?:;,$|(){}\[\]\n])""",
    re.VERBOSE | re.ASCII,
)
_AWK_PATTERN = re.compile(rf"(?P<mark>/){_delimited('mark')}")
_AWK_KEYWORDS = {"print", "printf", "return", "else", "do", "in", "case", "exit"}
# These run commands, open files or reach ENVIRON under another name. None may be anywhere in the
# text, since `1system("x")` is a call too.
_AWK_OPENS = re.compile(r"system\s*\(|getline|ARGV|SYMTAB|extension\s*\(")


def read_awk(text: str) -> ScriptEffects:
    script = ScriptEffects(shows_environment="ENVIRON" in text)
    tokens = _awk_tokens(text)
    if tokens is None or _AWK_OPENS.search(text) or "|" in tokens:
        return script._replace(is_understood=False)
    is_printing, depth = False, 0
    for at, token in enumerate(tokens):
        depth += (token == "(") - (token == ")")
        if token.endswith(("print", "printf")):
            is_printing, depth = True, 0
        elif token in (";", "}"):
            is_printing = False
        elif token in (">", ">>") and is_printing and depth <= 0:
            target, after = [*tokens[at + 1 : at + 3], "", ""][:2]
            if not re.fullmatch(r'"(?!/inet)[^\\]+"', target) or after not in (";", "}"):
                return script._replace(is_understood=False)
            script = script._replace(writes=(*script.writes, target[1:-1]))
    return script


def _awk_tokens(text: str) -> list[str] | None:
    tokens, at = [";"], 0
    while at < len(text):
        last = tokens[-1]
        if text[at] == "/" and last in (")", "++", "--", "length", "$"):
            # Here awks disagree on whether it divides or starts a pattern. A lone one divides.
            if "/" in text[at + 1 :].partition("\n")[0]:
                return None
        elif text[at] == "/" and (last in _AWK_KEYWORDS or not re.match(r'[\w."\]]', last)):
            if not (pattern := _AWK_PATTERN.match(text, at)):
                return None
            tokens.append("0")
            at = pattern.end()
            continue
        if not (found := _AWK_TOKEN.match(text, at)):
            return None
        if found["token"]:
            tokens.append(found["token"])
        at = found.end()
    return tokens


_JQ_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"?')
_JQ_KEY = re.compile(r"[{,]\s*+\w++\s*+:")
_JQ_ENVIRONMENT = re.compile(r"(?<![\w.])(?:env|ENV|strenv|envsubst)\b")
_JQ_OPENS = re.compile(r"(?<![\w.$])(?:import|include|modulemeta|eval|system|(?:str)?load\w*)\b")


def read_jq(text: str) -> ScriptEffects:
    """Also reads yq, which adds strenv, envsubst, load and eval."""
    # A string may hold code, as in "\(env)", and a comment may hold half of a string.
    code = text if "\\(" in text or "#" in text else _JQ_KEY.sub(",", _JQ_STRING.sub('""', text))
    return ScriptEffects(
        shows_environment=bool(_JQ_ENVIRONMENT.search(code)),
        is_understood=not _JQ_OPENS.search(code),
    )
