"""The policy file. It is taken whole or not at all, and changed without losing a comment."""

import fcntl
import os
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from stat import S_ISREG
from typing import Any

from platformdirs import user_config_path

from monitor.policy.rules.document import Contents, Mistake, Mistakes, contents_of, quoted, rules_in
from monitor.policy.rules.projects import Project
from monitor.policy.rules.rule import Rule
from monitor.policy.starter import NO_RULES, STARTER
from monitor.records.export import whole_or_nothing
from monitor.text import without_secrets

LARGEST = 2**20  # bytes: some 25,000 rules
_DROPPED = "#\0"  # marks a line to be left out: no TOML file has this character


class PolicyError(Exception):
    def __init__(self, path: Path, line: int | None, problem: str) -> None:
        super().__init__(f"{path}:{line}: {problem}" if line else f"{path}: {problem}")
        self.path, self.line, self.problem = path, line, problem


class InvalidPolicy(PolicyError):
    """As text it is the first error and a count, to fit on a screen. `errors` has them all."""

    def __init__(self, path: Path, mistakes: Mistakes) -> None:
        first, *others = mistakes.found
        count = f"first of {len(mistakes.found):,} errors, which policy check lists: "
        super().__init__(path, first.line, count * bool(others) + first.problem)
        self.errors = [PolicyError(path, each.line, each.problem) for each in mistakes.found]


class EmptyPolicy(PolicyError):
    """The file has nothing but comments, as when a program has only begun to write it."""


def default_path() -> Path:
    return user_config_path("session-monitor") / "policy.toml"


@dataclass(frozen=True)
class PolicyFile:
    path: Path
    name: str = ""  # as its rules' source, if the file's own name would be ambiguous

    def read(self) -> tuple[Rule, ...]:
        return self.contents().rules

    def contents(self) -> Contents:
        """Raises PolicyError, for a file that is missing or empty too."""
        text = self._text()
        if all(line.lstrip()[:1] in ("", "#") for line in text.splitlines()):
            raise EmptyPolicy(self.path, None, "it is empty; for no rules, write version = 1")
        return self._contents_of(text)

    def stamp(self) -> tuple[int, ...] | None:
        """Differs once the file has changed. None if there is none."""
        try:
            status = self.path.stat()
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:  # it may be there, with rules that deny: `read` will say why not
            return (error.errno or 0,)
        if not S_ISREG(status.st_mode):  # a pipe, as in `--policy <(generator)`, is read only once
            return (status.st_mode,)
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def create(self) -> None:
        """Write the starter file, whole or not at all. Raises FileExistsError if there is one."""
        target = Path(os.path.realpath(self.path))
        with _locked(target.parent):
            if self.path.exists():
                raise FileExistsError(self.path)
            with whole_or_nothing(target) as file:
                file.write(STARTER)

    def add(self, rules: Collection[Rule]) -> None:
        import tomlkit

        def append(document: Any, present: Contents) -> set[Rule]:
            projects = {project.name: project for project in present.projects}
            for rule in dict.fromkeys(rules):
                texts = [str(each) for each in (rule, *rule.exceptions, rule.project)]
                if any(without_secrets(text) != text for text in texts):
                    raise Mistake(None, "the rule holds a secret, such as the API key")
                if rule in present.rules:
                    continue
                if (project := rule.project) and project.name not in projects:
                    projects[project.name] = project
                    _add_table(document, project)
                elif project and projects[project.name] != project:
                    raise Mistake(None, f"its project '{project.name}' now picks other sessions")
                entries = _table_of(document, rule).setdefault(rule.verdict, tomlkit.array())
                fields = [f"rule = {quoted(str(rule))}"]
                fields += [f"reason = {quoted(rule.reason)}"] if rule.reason else []
                excepted = ", ".join(quoted(str(each)) for each in rule.exceptions)
                fields += [f"except = [{excepted}]"] if excepted else []
                if isinstance(entries, tomlkit.items.AoT):  # written as [[deny]]
                    entries.append(tomlkit.parse("".join(f"{field}\n" for field in fields)))
                    continue
                entry = f"{{ {', '.join(fields)} }}" if fields[1:] else quoted(str(rule))
                if "\n" in entries.as_string():  # `append` can put it inside a comment
                    entries.add_line(tomlkit.value(entry), indent="  ")
                else:
                    entries.append(tomlkit.value(entry))
                    entries.multiline(True)
            return {*present.rules, *rules}

        self._change(append)

    def remove(self, rule: Rule) -> None:
        import tomlkit

        def delete(document: Any, present: Contents) -> set[Rule]:
            listed = [
                r for r in present.rules if (r.verdict, r.project) == (rule.verdict, rule.project)
            ]
            for at in reversed(range(len(listed))):
                entry = _table_of(document, rule)[rule.verdict][at]
                if listed[at] == rule and isinstance(entry, tomlkit.items.Table):
                    entry.clear()  # deleting it would take the comments above the next table too
                    entry.trivia.comment = _DROPPED
                elif listed[at] == rule:
                    del _table_of(document, rule)[rule.verdict][at]
            return set(present.rules) - {rule}

        if self.stamp():
            self._change(delete)

    def _text(self) -> str:
        try:
            with self.path.open("rb") as file:
                content = file.read(LARGEST + 1)
            if len(content) > LARGEST:
                raise PolicyError(self.path, None, "it is over 1 MiB; is it the policy file?")
            return content.decode("utf-8-sig")
        except FileNotFoundError:
            problem = "there is no such file; `session-monitor policy init` writes one"
        except OSError as error:
            problem = f"it cannot be read ({error.strerror})"
        except UnicodeDecodeError:
            problem = "it is not UTF-8; save it in that encoding"
        raise PolicyError(self.path, None, problem)

    def _contents_of(self, text: str) -> Contents:
        try:
            return contents_of(text, self.name or self.path.name)
        except Mistakes as mistakes:
            raise InvalidPolicy(self.path, mistakes) from None

    def _change(self, edit: Callable[[Any, Contents], set[Rule]]) -> None:
        """`edit` returns the rules that the file is meant to have afterwards."""
        import tomlkit

        target = Path(os.path.realpath(self.path))
        try:
            if self.path.exists() and not self.path.is_file():
                raise Mistake(None, "it is not a regular file")
            with _locked(target.parent):
                before = self._text() if self.stamp() else NO_RULES
                present = self._contents_of(before)
                document = tomlkit.parse(before.replace("\r\n", "\n"))
                meant = edit(document, present)
                after = re.sub(f"(?m)^.*{_DROPPED}\n", "", document.as_string())
                after = after.replace("\n", "\r\n" if "\r\n" in before else "\n")
                if set(rules_in(after, target.name)) != meant:
                    raise Mistake(None, "its layout could not be kept; change it by hand")
                if len(after.encode()) > LARGEST:
                    raise Mistake(None, "it would be over 1 MiB")
                if after != before:
                    if target.exists():
                        target.open("ab").close()  # renaming would get past a read-only file
                    with whole_or_nothing(target) as file:
                        file.write(after)
        except Mistake as mistake:
            raise PolicyError(self.path, None, f"not saved: {mistake.problem}") from None
        except Mistakes as mistakes:
            raise PolicyError(self.path, None, f"not saved: {mistakes.found[0].problem}") from None
        except (OSError, ValueError) as error:
            why = getattr(error, "strerror", error)
            raise PolicyError(self.path, None, f"not saved: {why}") from None


def _table_of(document: Any, rule: Rule) -> Any:
    return document["projects"][rule.project.name] if rule.project else document


def _add_table(document: Any, project: Project) -> None:
    import tomlkit

    projects = document.setdefault("projects", tomlkit.table(is_super_table=True))
    selectors = {key: value for key, value in project.selectors.items() if "." not in key}
    lines = [f"{key} = {quoted(value)}" for key, value in selectors.items()]
    if pairs := ", ".join(f"{quoted(key)} = {quoted(value)}" for key, value in project.metadata):
        lines.append(f"metadata = {{ {pairs} }}")
    is_inline = isinstance(projects, tomlkit.items.InlineTable)
    table = tomlkit.inline_table() if is_inline else tomlkit.table()
    table.update(tomlkit.parse("\n".join(lines)))
    projects[project.name] = table


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """So that two monitors that save at once both keep their rules."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
