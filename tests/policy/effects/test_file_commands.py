"""Generated file commands change nothing beyond their predicted effects. Bash is the judge.

Every operand is a relative path that stays inside a scratch folder.
"""

import os
import random
import shutil
import subprocess
from fnmatch import fnmatchcase
from pathlib import PurePath

import pytest

from monitor.policy.effects.model import READ_ONLY, Delete, Read, Run, Write
from monitor.policy.effects.requests import effects_of
from monitor.protocol.bodies import ToolUse

FILES = ["a.txt", "b.log", ".hid", "s p.txt", "d/a.txt", "d/c.log", "d/e/f.txt", "g/d/a.txt"]
PATHS = [
    *("a.txt", "b.log", "'s p.txt'", "d", "d/", "d/.", "d/e", "d/a.txt", "g", "g/", "empty/in"),
    *("new", "new/", "new/x/y", "d/../b.log", "new/../other", "./*.txt", "d/*", "./?", ".h*", "."),
]
# Each program, the options to pick from, and what comes before its paths. {} stands for a path.
COMMANDS = [
    ("cp", "-r|-a|-f|-n|-T|-t {}|--target-directory={}|-b|-S .old|--parents|-l|--rec", ""),
    ("cp -r", "-T|-t {}|--backup=numbered", ""),
    ("mv", "-f|-n|-T|-t {}|-b|--suffix=.old", ""),
    ("ln", "-s|-f|-sfn|-T|-t {}|-b", ""),
    ("install", "-D|-d|-m 700|-t {}|-b", ""),
    ("rm", "-r|-f|-d|-rf|--recursive|--", ""),
    ("rmdir", "-p|-v", ""),
    ("mkdir", "-p|-m 700", ""),
    ("touch", "-c|-r {}", ""),
    ("tee", "-a", ""),
    ("truncate", "-c", "-s 1"),
    ("chmod", "-R|-v", "go-r"),
    ("sed", "-i|-i.bak|-n|-ni|--in-place=.old|-s|-i'old_*'", "s/a/b/"),
    ("sed", "-i|-e 2p|-e 'w out'", "-e 1d"),
    ("awk", "-F:", "'{print $1}'"),
    ("awk", "-v n=1", """'{print > "out"}'"""),
    ("sort", "-r|-o {}|-uo {}|--output={}|-k 1", ""),
    ("uniq", "-c|-f 1", ""),
    ("gzip", "-k|-r|-c|-f", ""),
    ("split", "-d", "-l 1"),
    ("tar", "-z|--remove-files", "-cf out.tar"),
    ("cat", "-n|> {}|>> {}|2> {}|&> {}|< {}", ""),
    ("grep", "-r|-l|-c|> {}", "a"),
    ("find {}", "-name '*.txt'|-type f|! -name 'a*'|-name e -o -name '*.log'|-fprint {}", None),
]


def generated(chance):
    program, options, before_paths = chance.choice(COMMANDS)
    words = [program, *chance.choices(options.split("|"), k=chance.randint(0, 2))]
    if before_paths is None:
        words.append(chance.choice(["-delete", "-delete -name z", "-exec rm -f {''} +", "-print"]))
    else:
        words += [before_paths, *["{}"] * chance.choice([1, 2, 2, 2, 3])]
    first, *pieces = " ".join(words).split("{}")
    return first + "".join(chance.choice(PATHS) + piece for piece in pieces)


def fill(folder):
    (folder / "empty/in").mkdir(parents=True)
    for name in FILES:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"b\na {name}\n")
        os.utime(folder / name, (1, 1))


def contents(folder):
    """What would show a change of each path. A folder's own time changes with what is in it."""
    found = {}
    for parent, folders, files in os.walk(folder):
        for name in folders + files:
            status = os.lstat(path := os.path.join(parent, name))
            of_a_file = (status.st_size, status.st_mtime_ns, status.st_ino) * (name in files)
            found[PurePath(path).parts[1:]] = (status.st_mode, *of_a_file)
    return found


def reaches(effect, path, *, is_new_folder=False):
    location = effect.location
    if not all(map(location.may_be, location.parts, path)):
        return False
    if len(path) <= len(location.parts):
        return len(path) == len(location.parts) or is_new_folder  # as mkdir -p makes above it
    return effect.is_recursive and any(fnmatchcase(path[-1], x) for x in effect.include or "*")


@pytest.mark.skipif(not shutil.which("bash"), reason="bash is the judge")
@pytest.mark.parametrize("seed", [1, 2])
def test_nothing_is_written_or_deleted_beyond_the_predicted_effects(tmp_path, seed):
    chance, changing, looking = random.Random(seed), 0, 0
    for number in range(150):
        fill(folder := tmp_path / str(number) / "work")
        line = f"cd {folder} && {generated(chance)}"
        steps = effects_of(ToolUse(name="bash", input={"command": line}))
        effects = [effect for step in steps[1:] for effect in step.effects]
        writes = [each for each in effects if isinstance(each, Write)]
        deletions = [each for each in effects if isinstance(each, Delete)]
        assert all(each.location.base == "root" for each in writes + deletions) or "-exec" in line

        before = contents(folder.parent)
        subprocess.run(["bash", "-c", line], input=b"a\n", capture_output=True, timeout=20)
        after = contents(folder.parent)

        for path in before.keys() - after.keys():
            # A folder that is moved aside as a backup counts as written.
            causes = deletions + [each for each in writes if each.is_recursive]
            assert any(reaches(each, path) for each in causes), (line, path)
        for path in (path for path in after if after[path] != before.get(path)):
            is_new_folder = path not in before and len(after[path]) == 1
            is_predicted = (reaches(each, path, is_new_folder=is_new_folder) for each in writes)
            assert any(is_predicted), (line, path)
        changing += before != after
        if not writes and any(READ_ONLY in each.sets for each in effects if isinstance(each, Run)):
            looking += 1
            assert before == after, line
    assert changing > 40 and looking > 5


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("grep x /a /b", [("/a", False, (), ()), ("/b", False, (), ())]),
        ("grep -rn x", [(".", True, (), ())]),
        ("grep -e x -d recurse /a", [("/a", True, (), ())]),
        ("grep -r x /a --include='*.py' --exclude=b", [("/a", True, ("*.py",), ("b",))]),
        ("grep -r x /a --exclude=b --include=b", [("/a", True, (), ()), ("/a", True, ("b",), ())]),
        ("rg x /a -g 'src/**/*.{c,h}' -tgo", [("/a", True, ("*.c", "*.h", "*.go"), ())]),
        ("rg x /a -g '!b' -g b", [("/a", True, ("b",), ())]),
        ("cp -rt /b /a", [("/a", True, (), ())]),
        ("rg -l x /a; grep -rL x /a; ls -R /a; find /a; du /a", []),
    ],
)
def test_which_contents_a_command_reads(line, expected):
    steps = effects_of(ToolUse(name="bash", input={"command": line}))
    reads = [each for step in steps for each in step.effects if isinstance(each, Read)]
    shown = [each for each in reads if not each.names_only]
    assert [(str(x.location), x.is_recursive, x.include, x.exclude) for x in shown] == expected
