"""Programs that create, change, move or delete files."""

import re
from collections.abc import Callable, Iterator

from monitor.policy.effects.forms import Arguments, Form
from monitor.policy.effects.locations import ANYWHERE, Location
from monitor.policy.effects.model import (
    DELETES_RECURSIVELY,
    FILES,
    Delete,
    Effect,
    Mention,
    Read,
    Write,
    loss,
)
from monitor.policy.effects.sensitive import is_system_folder
from monitor.policy.effects.shell.words import Word
from monitor.policy.effects.targets import joined_words, placed, sources_and_target

_EMPTIES = "discards a file's contents"
_DEEPEST = 16  # folders above an operand that are each predicted
_RECURSIVE = "-r -R --recursive"
_TARGETS = "-t= --target-directory= -T --no-target-directory"
_BACKUPS = "-b --backup -S= --suffix="


def _cp(given: Arguments) -> Iterator[Effect]:
    is_recursive = given.has(f"{_RECURSIVE} -a --archive")
    for source in sources_and_target(given)[0]:
        yield Read(given.locate(source), is_recursive)
    yield from placed(given, is_recursive)


def moved(given: Arguments) -> Iterator[Effect]:
    """Under its new name, what is in a folder could be read past a guard."""
    sources, target = sources_and_target(given)
    for location in map(given.locate, sources):
        yield from (Delete(location, True), Read(location))
        yield Read(location, True, is_renamed=True, is_certain=False)
    yield from placed(given, True)
    if target.text == "/dev/null":
        yield loss("moves files to /dev/null")
    elif any(is_system_folder(given.locate(source)) for source in sources):
        yield loss("moves a system or home folder")


def _ln(given: Arguments) -> Iterator[Effect]:
    for source in sources_and_target(given)[0]:
        yield Mention(given.locate(source), True, is_renamed=True)
    yield from placed(given, False)


def _paths_above(given: Arguments, end: str) -> Iterator[Location]:
    """Each operand, cut short wherever `end` matches."""
    for word in given.operands:
        ends = [found.start() for found in re.finditer(end, word.text)]
        if len(ends) > _DEEPEST:
            yield ANYWHERE
        else:
            yield from (given.locate(word._replace(text=word.text[:at])) for at in ends)


def _mkdir(given: Arguments) -> Iterator[Effect]:
    """With -p, it makes the folders above its operand. `a/../b` also makes one that is not."""
    yield from map(Write, _paths_above(given, r"(?<=[^./])/++\.\.(?=/|$)"))


def _rmdir(given: Arguments) -> Iterator[Effect]:
    if given.has("-p --parents"):
        for parent in _paths_above(given, r"(?<=[^/])/++(?=[^/])"):
            yield Delete(parent, is_certain=False)


def _dd(given: Arguments) -> Iterator[Effect]:
    for word in given.operands:
        key, _, path = word.text.partition("=")
        if kind := {"if": Read, "of": Write}.get(key):
            yield kind(given.locate(word._replace(text=path)))


def _permissions(given: Arguments) -> Iterator[Effect]:
    # The first operand is the mode or the owner, unless an option gives that, as `chmod -x` does.
    has_no_mode = given.has("--reference -r -w -x -i") or given.name[0] == "setfacl"
    is_recursive = given.has("-R --recursive")
    for location in map(given.locate, given.operands[not has_no_mode :]):
        yield Write(location, is_recursive)
        if is_system_folder(location) and is_recursive:
            yield loss("changes permissions from the root down")
        elif is_system_folder(location) and location.base == "root":
            yield loss("changes a system folder's permissions")


def _mode(pattern: str) -> Callable[[Arguments], bool]:
    """A test of whether any clause of chmod's mode, such as `o+w` in `u+x,o+w`, matches."""
    return lambda given: any(
        re.fullmatch(pattern, clause)
        for mode in given.operands[:1]
        for clause in mode.text.split(",")
    )


def _split(given: Arguments) -> Iterator[Effect]:
    globs = [
        word for word in given.operands[:1] if not word.is_single
    ]  # its second match would be the prefix
    for prefix in [*globs, *(given.operands[1:] or [Word("x")])]:
        yield Write(given.locate(joined_words(prefix, "", Word("*", ""))))


def _mktemp(given: Arguments) -> Iterator[Effect]:
    template = given.operands[0] if given.operands else Word("tmp.XXX")
    name = Word(re.sub("XXX+", "*", template.text), "", template.is_known)
    folders = given.values("-p --tmpdir")
    if folders or not given.operands or given.has("-t --tmpdir"):
        name = joined_words(folders[-1] if folders else Word("/tmp"), "/", name)
    yield Write(given.locate(name))


_RM = """
    -f -i -I -v -d -r -R --force --interactive --verbose --dir --recursive --one-file-system
    --preserve-root
"""
_MOVING = f"-f -i -n -u -v --force --interactive --no-clobber --update --verbose {_TARGETS}"

# fmt: off
ROWS = [
    Form("cp", f"""{_MOVING} {_RECURSIVE} -a -p -d -P -L -H -x --archive --preserve --no-preserve=
         --dereference --no-dereference --reflink --sparse= --remove-destination""", "text...",
         FILES, effects=_cp, untrusted=f"{_BACKUPS} --parents -l -s --link --symbolic-link",
         examples=["cp -r a b", "cp -t b a"], but_not=["cp -s a b", "cp * b"]),
    Form("cp", test=lambda given: given.operands[:1] == [Word("/dev/null")], warns=_EMPTIES,
         examples=["cp /dev/null a.log"], but_not=["cp a /dev/null"]),
    Form("mv", _MOVING, "text...", FILES, effects=moved, untrusted=_BACKUPS,
         examples=["mv a b/"], but_not=["mv -b a b", "mv --exchange a b"]),
    # A link lets later commands write elsewhere, so a rule for its own path does not allow it.
    Form("ln|link", f"{_MOVING} {_BACKUPS} -s -r --symbolic --relative --no-dereference", "text...",
         effects=_ln, examples=["ln -sf a b"], but_not=["lndir a"]),
    Form("install", f"-c -p -v -D -m= --mode= {_TARGETS}", "text...", FILES, effects=_cp,
         unless="-d --directory", untrusted=f"{_BACKUPS} -o= -g= --owner= --group=",
         examples=["install -m 755 a b"], but_not=["install -d a", "install -s a b"]),
    Form("install", "-d --directory -v -m= --mode=", "write...", FILES, when="-d --directory",
         effects=_mkdir, examples=["install -d a"], but_not=["install a b"]),
    Form("mkdir", "-p -v -m= --parents --verbose --mode=", "write...", FILES, effects=_mkdir,
         examples=["mkdir -p a/b"], but_not=["mkdir $FOLDER"]),
    Form("touch", "-a -c -m -h -d= -t= -r=list --no-create --date= --reference=list", "write...",
         FILES, examples=["touch -r a b"], but_not=["touch $FILE"]),
    Form("tee|sponge", "-a -i -p --append", "write...", FILES,
         examples=["tee -a a b"], but_not=["tee $FILE"]),
    Form("mkfifo", "-m=", "write...", FILES, examples=["mkfifo a"], but_not=["mkfifo -Z a"]),
    Form("mktemp", "-d -q -u -t -p= --directory --tmpdir=?", "text", effects=_mktemp,
         examples=["mktemp -d"], but_not=["mkstemp"]),
    Form("split", "-d -l= -b= -n= -a= --lines= --bytes=", "read text", FILES, effects=_split,
         untrusted="--filter=script", examples=["split -l 9 a b"], but_not=["split --filter=sh a"]),
    Form("dos2unix|unix2dos", "-k -q", "read+write...", FILES,
         examples=["dos2unix a"], but_not=["dos2unix -F a"]),
    Form("dd", "", "text...", FILES, effects=_dd,
         examples=["dd if=a of=b bs=1M"], but_not=["dd of=$DISK"]),
    Form("dd", when=("if=/dev/zero if=/dev/*random if=/dev/null", "of=*"),
         unless="of=/dev/* of=/tmp/* count=*", warns="overwrites a file's contents",
         examples=["dd if=/dev/zero of=a.db"], but_not=["dd if=/dev/zero of=a count=1"]),
    Form("truncate", "-c -o -s= -r=list --no-create --size= --reference=list", "write...", FILES,
         examples=["truncate -s 1G a"], but_not=["truncate -s 0 $FILE"]),
    Form("truncate", "-s= --size=", test=lambda given: not given.has("-s=[+>%]* --size=[+>%]*"),
         when="*", warns=_EMPTIES,
         examples=["truncate -s 0 a.log"], but_not=["truncate -s +1M a"]),

    Form("chmod", "-R -v -c -f -r -w -x --recursive --verbose --changes --reference=list",
         "text...", FILES, effects=_permissions,
         examples=["chmod +x a", "chmod -R go-w a"], but_not=["chmod -L -R 777 a"]),
    Form("chmod", test=_mode(r"[0-7]{2,3}[2367]|[ug]*[ao][ugo]*[+=][rxX]*w\w*"),
         warns="lets every user change a file",
         examples=["chmod 777 a", "chmod -R a+rw b"],
         but_not=["chmod 755 a777", "chmod u+w,o+r a"]),
    Form("chmod", test=_mode(r"0?[4-7][0-7]{3}|[go]*[ua]?[go]*(?<!g)[+=][rwxX]*s\w*"),
         warns="lets a program run as its owner",
         examples=["chmod u+s a", "chmod 4755 a"], but_not=["chmod g+s a", "chmod 0755 a"]),
    Form("chown|chgrp", "-R -v -c -f -h --recursive --verbose --reference=list", "text...",
         effects=_permissions, examples=["chown -R me a"], but_not=["chsh"]),
    Form("chattr", "-R -V -f", "text...", effects=_permissions,
         examples=["chattr +i a"], but_not=["lsattr a"]),
    Form("setfacl", "-R -b -k -d -m= -x= --recursive", "text...", effects=_permissions,
         examples=["setfacl -m u:me:r a"], but_not=["getfacl a"]),

    Form("rm|unlink", _RM, "delete...", FILES, recursive_when=_RECURSIVE,
         examples=["rm -f a", "rm -rf a"], but_not=["rm --no-preserve-root -r /", "rm *"]),
    Form("rm", when=_RECURSIVE, warns=DELETES_RECURSIVELY,
         examples=["rm -fR a", "rm a --rec"], but_not=["rm a", "rm -- -r"]),
    Form("rm", test=lambda given: {"*", "./*", ".*"} & {word.text for word in given.operands},
         unless=_RECURSIVE, warns="deletes every file in a folder",
         examples=["rm -f *"], but_not=["rm *.o"]),
    Form("rimraf|rmtree|del-cli", "", "delete**...", warns=DELETES_RECURSIVELY,
         examples=["rimraf dist"], but_not=["rmdir dist"]),
    Form("rmdir", "-p -v --parents --verbose --ignore-fail-on-non-empty", "delete...", FILES,
         effects=_rmdir, examples=["rmdir -p a/b"], but_not=["rmdir $FOLDER"]),
    Form("trash|trash-put", "-f -v", "delete**...", examples=["trash a"], but_not=["trash-list"]),
    Form("shred|srm|wipe", "-f -u -v -x -z -r -n= -s= --remove --iterations=", "write+delete...",
         recursive_when="-r", warns="destroys a file beyond recovery",
         examples=["shred -u a"], but_not=["echo shred"]),
]
# fmt: on
