"""SQL clients, and the statements that lose data."""

import re

from monitor.policy.effects.forms import Arguments, Form, Starts
from monitor.policy.effects.model import Loss, loss
from monitor.policy.effects.shell.words import Word

# Databases disagree on what \ and # mean, so the text is read in both ways.
_COMMENT = r"--[^\n]*|/\*(?!!).*?(?:\*/|\Z)"
ESCAPED_STRING = r"""'(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?"""
_NOT_CODE = [
    re.compile(rf"""'[^']*+'|"[^"]*+"|{_COMMENT}""", re.S),
    re.compile(rf"{ESCAPED_STRING}|#[^\n]*|{_COMMENT}", re.S),
]
_BRACKETS = re.compile(r"\((?:[^()]|\([^()]*+\))*+\)")
_SHELL_ESCAPE = re.compile(r"(?m)^[ \t]*(?:\\!|\.shell |\.system |system )(.+)")
_OPTION = re.compile(r"\A(?:--[\w-]+=|-[ceqQ])")
_NO_ACT = re.compile(r"grant |revoke |explain (?!.*\banaly[sz]e\b)")
_START = r"(?:^|\( ?|\) ?|\b(?:begin|then|detach|analy[sz]e|go) )"
_OBJECTS = (
    "table|database|schema|keyspace|view|index|sequence|type|function|procedure|trigger|extension"
    "|user|role|owned|tablespace|policy|publication|subscription|warehouse|stage|catalog"
)
_STATEMENTS = {
    "drops a table or other database object": rf"\bdrop (?:\w+ )?(?:{_OBJECTS})\b",
    "drops part of a table": r"^alter table .*\bdrop (?!not null|default|identity|expression)",
    "replaces a table": r"^(?:create or replace (?:table|database|schema)|insert overwrite) ",
    "empties a table": rf"{_START}truncate [^(]",
    "deletes rows": rf"\bdelete from |{_START}delete [^(]|^alter table \S+ delete ",
    "overwrites every row": r"^update .{1,200}? set (?!.*\bwhere\b(?! (?:true|1 ?= ?1)$))",
}
_NAMES_SQL = re.compile(r"(?:--)?(?:\w*sql\w*|query|execute|db|dbshell|shell|psql|pg:psql)")


def sql_losses(found: Arguments) -> list[Loss]:
    statements = [each for text in texts_given(found) for each in _statements(text)]
    return [
        loss(warning)
        for warning, pattern in _STATEMENTS.items()
        if any(re.search(pattern, statement) for statement in statements)
    ]


def texts_given(found: Arguments) -> list[str]:
    """Each argument, and the input. A word with a variable in it still has its quotes."""
    texts = (
        word.text if word.is_known else re.sub(r'(?<!\\)"|^\$?\'|\'$', "", word.text)
        for word in found.words[1:]
    )
    return [*(_OPTION.sub("", text) for text in texts), found.input or ""]


def _statements(text: str) -> set[str]:
    """In lower case, with single spaces, and without strings, comments or a client's commands."""
    text = re.sub(r"(?m)^[ \t]*[\\.][a-z].*|\\n", " ", text.lower())
    readings = (
        pattern.sub(lambda found: " _ " if found[0][0] in "'\"" else " ", text)
        for pattern in _NOT_CODE
    )
    statements = {" ".join(each.split()) for code in readings for each in code.split(";")}
    statements |= {_BRACKETS.sub("()", each) for each in statements}  # without a subquery's WHERE
    return {each for each in statements if not _NO_ACT.match(each)}


def _client_effects(found: Arguments) -> list[Loss | Starts]:
    scripts = [each for text in texts_given(found) for each in _SHELL_ESCAPE.findall(text)]
    return [*sql_losses(found), *(Starts([Word(each)], is_script=True) for each in scripts)]


def _is_given_losing_sql(found: Arguments) -> bool:
    return any(_NAMES_SQL.fullmatch(word.text) for word in found.words) and bool(sql_losses(found))


# fmt: off
ROWS = [
    Form("psql|pgcli|mysql|mariadb|mycli|mysqlsh|sqlite|litecli|duckdb|sqlcmd|sqlplus|usql|cqlsh"
         "|clickhouse|clickhouse-client|snowsql|trino|presto|beeline|spark-sql|influx|cypher-shell",
         operands="mention+code...", effects=_client_effects,
         examples=["psql -c 'select 1'", "sqlite3 a.db .tables"], but_not=["pg_dump shop"]),
    Form("*", test=_is_given_losing_sql, effects=sql_losses,
         examples=["bq query 'DROP TABLE a.b'", "wrangler d1 execute a --command 'delete from b'"],
         but_not=["bq query 'SELECT 1'", "notify --title 'Drop table support'"]),
    Form("python|rails *manage.py|dbconsole|db", test=_is_given_losing_sql, effects=sql_losses,
         examples=["python manage.py dbshell -- -c 'DROP TABLE a'"],
         but_not=["python manage.py dbshell"]),
]
