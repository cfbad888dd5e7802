"""Programs that create, change, move or delete files."""

import posixpath
import re
from collections.abc import Iterator

from monitor.policy.effects.forms import Arguments, Form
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

_RECURSIVE = "-r -R --recursive"
_INTO = "-t --target-directory"
_TARGETS = "-t= --target-directory= -T --no-target-directory"
_BACKUPS = "-b --backup -S= --suffix="


def _joined(first: Word, separator: str, second: Word) -> Word:
    is_literal = first.is_literal and second.is_literal
    text, is_known = first.text + separator + second.text, first.is_known and second.is_known
    return Word(text, None if is_literal else "", is_known)


def _sources_and_target(given: Arguments) -> tuple[list[Word], Word]:
    if into := given.values(_INTO):
        return given.operands, into[-1]
    if len(given.operands) == 1 and given.operands[0].is_single:
        return given.operands, Word(".")  # as in `ln -s ../a`
    *sources, target = given.operands or [Word(".")]
    # The last match of a glob is the target, and the others are sources.
    return sources if target.is_single else given.operands, target


def _placed(given: Arguments, is_recursive: bool) -> Iterator[Effect]:
    """Where the sources end up: at the target, or inside it if it is a folder."""
    sources, target = _sources_and_target(given)
    is_folder = given.has(_INTO) or len(sources) > 1 or target.text.rpartition("/")[2] in "..~"
    # A folder can be copied or moved to `new/`, which is then its name.
    may_be_new = is_recursive and len(sources) == 1 and target.text.endswith("/")
    paths = [(target, not is_folder)] if not is_folder or may_be_new else []
    if given.has("-T --no-target-directory"):
        paths, sources = [(target, True)], []
    for source in sources:
        name = (
            source.text if given.has("--parents") else posixpath.basename(source.text.rstrip("/"))
        )
        inside = source._replace(text="." if name == ".." else name)
        paths.append((_joined(target, "/", inside), is_folder))
    for path, is_certain in paths:
        yield Write(given.locate(path), is_recursive, is_certain=is_certain)
        if given.has("-b --backup -S --suffix"):
            backup = _joined(path._replace(text=path.text.rstrip("/")), "", Word("*", ""))
            yield Write(given.locate(backup), is_recursive, is_certain=False)


def _cp(given: Arguments) -> Iterator[Effect]:
    is_recursive = given.has(f"{_RECURSIVE} -a --archive")
    for source in _sources_and_target(given)[0]:
        yield Read(given.locate(source), is_recursive)
    yield from _placed(given, is_recursive)


def _mv(given: Arguments) -> Iterator[Effect]:
    sources, target = _sources_and_target(given)
    for location in map(given.locate, sources):
        yield from (Delete(location, True), Read(location))
    yield from _placed(given, True)
    if target.text == "/dev/null":
        yield loss("moves files to /dev/null")
    elif any(is_system_folder(given.locate(source)) for source in sources):
        yield loss("moves a system or home folder")


def _ln(given: Arguments) -> Iterator[Effect]:
    yield from (Mention(given.locate(source)) for source in _sources_and_target(given)[0])
    yield from _placed(given, False)


def _mkdir(given: Arguments) -> Iterator[Effect]:
    """With -p, it makes the folders above its operand. `a/../b` also makes one that is not."""
    for word in given.operands:
        for climb in re.finditer(r"(?<=[^./])/+\.\.(?:/|$)", word.text):
            yield Write(given.locate(word._replace(text=word.text[: climb.start()])))


def _rmdir(given: Arguments) -> Iterator[Effect]:
    for word in given.operands if given.has("-p --parents") else ():
        for slash in re.finditer(r"(?<=[^/])/+(?=[^/])", word.text):
            parent = word._replace(text=word.text[: slash.start()])
            yield Delete(given.locate(parent), is_certain=False)


def _dd(given: Arguments) -> Iterator[Effect]:
    for word in given.operands:
        key, _, path = word.text.partition("=")
        if kind := {"if": Read, "of": Write}.get(key):
            yield kind(given.locate(word._replace(text=path)))


def _permissions(given: Arguments) -> Iterator[Effect]:
    # The first operand is the mode or the owner, unless that looks like an option, as -x does.
    has_no_mode = given.has("--reference -r -w -x") and not given.name[0].endswith("chown")
    is_recursive = given.has("-R --recursive")
    paths = given.operands[not (has_no_mode or given.has("--reference")) :]
    for location in map(given.locate, paths):
        yield Write(location, is_recursive)
        if is_system_folder(location) and is_recursive:
            yield loss("changes permissions from the root down")
        elif is_system_folder(location) and location.base == "root":
            yield loss("changes a system folder's permissions")


def _split(given: Arguments) -> Iterator[Effect]:
    prefix = given.operands[1] if len(given.operands) > 1 else Word("x")
    yield Write(given.locate(_joined(prefix, "", Word("*", ""))))


def _mktemp(given: Arguments) -> Iterator[Effect]:
    template = given.operands[0] if given.operands else Word("tmp.XXX")
    name = Word(re.sub("XXX+", "*", template.text), "", template.is_known)
    folders = given.values("-p --tmpdir")
    if folders or not given.operands or given.has("-t --tmpdir"):
        name = _joined(folders[-1] if folders else Word("/tmp"), "/", name)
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
    Form("mv", _MOVING, "text...", FILES, effects=_mv, untrusted=_BACKUPS,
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
         when="*", warns="discards a file's contents",
         examples=["truncate -s 0 a.log"], but_not=["truncate -s +1M a"]),

    Form("chmod", "-R -v -c -f -r -w -x --recursive --verbose --changes --reference=list",
         "text...", FILES, effects=_permissions,
         examples=["chmod +x a", "chmod -R go-w a"], but_not=["chmod -L -R 777 a"]),
    Form("chown|chgrp", "-R -v -c -f -h --recursive --verbose --reference=list", "text...",
         effects=_permissions, examples=["chown -R me a"], but_not=["chsh"]),
    Form("chattr", "-R -V -f", "text...", effects=_permissions,
         examples=["chattr +i a"], but_not=["lsattr a"]),
    Form("setfacl", "-R -b -k -d -m= -x= --recursive", "write...", recursive_when="-R --recursive",
         examples=["setfacl -m u:me:r a"], but_not=["getfacl a"]),

    Form("rm|unlink", _RM, "delete...", FILES, recursive_when=_RECURSIVE,
         examples=["rm -f a", "rm -rf a"], but_not=["rm --no-preserve-root -r /", "rm *"]),
    Form("rm", when=_RECURSIVE, warns=DELETES_RECURSIVELY,
         examples=["rm -fR a", "rm a --rec"], but_not=["rm a", "rm -- -r"]),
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
