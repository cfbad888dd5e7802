"""Programs that pack, unpack, patch or mirror files.

An archive or a patch names its own files, so those that apply one are in no set.
"""

import posixpath
import re
from collections.abc import Iterator

from monitor.policy.effects.forms import Arguments, Form
from monitor.policy.effects.locations import ANYWHERE
from monitor.policy.effects.model import (
    DELETES_RECURSIVELY,
    FILES,
    READ_ONLY,
    Delete,
    Effect,
    Read,
    Unknown,
    Write,
    loss,
)
from monitor.policy.effects.shell.words import Word

_HERE = Word(".")
_REMOTE = re.compile(r"[^/]*:")
_SUFFIXES = {"gzip": ".gz", "pigz": ".gz", "bzip2": ".bz2", "xz": ".xz", "zstd": ".zst"}
_COMPRESSORS = "|".join([*_SUFFIXES, "gunzip", "bunzip2", "unxz", "unzstd"])


def _tar_letters(given: Arguments) -> str:
    """Its one-letter options, which need no dash in the first word, as in `tar xzf a.tgz`."""
    first = given.words[1].text if len(given.words) > 1 else ""
    dashed = "".join(each.name[1] for each in given.options if len(each.name) == 2)
    return dashed if first.startswith("-") else first + dashed


def _tar_only_lists(given: Arguments) -> bool:
    letters = _tar_letters(given)
    return ("t" in letters or given.has("--list")) and set(letters) <= set("tvfzjJ")


def _tar(given: Arguments) -> Iterator[Effect]:
    letters, members = _tar_letters(given), list(given.operands)
    archives, folders = given.values("-f --file"), given.values("-C --directory")
    if members and members[0] is given.words[1]:
        for letter in members.pop(0).text:  # each takes the next word, in the letters' order
            if letter in "fC" and members:
                (archives if letter == "f" else folders).append(members.pop(0))
    if any(_REMOTE.match(word.text) for word in archives):
        yield Unknown("has an archive on another machine", needs_exact_rule=False)
    if given.has("--remove-files"):
        yield loss(DELETES_RECURSIVELY)
    packs = bool(set(letters) & set("cruA")) or given.has("--create --append --update --delete")
    for archive in archives:
        if archive.text != "-":
            yield (Write if packs else Read)(given.locate(archive))
    if packs and len(folders) > 2:  # too many to try each member in each
        yield from (Read(given.locate(path), True) for path in [*folders, *members])
        yield Unknown("packs files from several folders", needs_exact_rule=False)
    elif packs:
        for folder in folders or [_HERE]:
            for member in members:
                path = member._replace(text=posixpath.join(folder.text, member.text))
                location = given.locate(member if folder is _HERE else path)
                yield Read(location, True)
                if given.has("--remove-files"):
                    yield Delete(location, True)
    elif "x" in letters or given.has("--extract --get"):
        yield from (Write(given.locate(folder), True) for folder in folders or [_HERE])
        if "P" in letters or given.has("--absolute-names"):
            yield Write(ANYWHERE)


def _unzip(given: Arguments) -> Iterator[Effect]:
    yield from (Write(given.locate(folder), True) for folder in given.values("-d") or [_HERE])


def _compress(given: Arguments) -> Iterator[Effect]:
    suffix = None if given.has("-d --decompress") else _SUFFIXES.get(given.name[0])
    is_recursive = given.has("-r --recursive")
    for word in given.operands:
        stem, old = posixpath.splitext(word.text)
        text = word.text + suffix if suffix else stem + ".tar" * old.startswith(".t")
        yield Write(given.locate(word._replace(text=text)))
        if is_recursive:
            yield Write(given.locate(word), True)
        if not given.has("-k --keep") and "zstd" not in given.name[0]:
            yield Delete(given.locate(word), is_recursive)


def _patch(given: Arguments) -> Iterator[Effect]:
    if not given.has("--dry-run"):
        yield Write(given.locate(_HERE), True, is_certain=False)


def _rsync(given: Arguments) -> Iterator[Effect]:
    *sources, target = given.operands or [_HERE]
    is_real = bool(sources) and not given.has("-n --dry-run")
    for source in sources:
        if not _REMOTE.match(source.text):
            yield Read(given.locate(source), True)
            if is_real and given.has("--remove-source-files"):
                yield from (Delete(given.locate(source), True), loss(DELETES_RECURSIVELY))
    deletes = is_real and any(re.match("--del(ete|$)", each.name) for each in given.options)
    if deletes:
        yield loss(DELETES_RECURSIVELY)
    if is_real and not _REMOTE.match(target.text):
        yield Write(given.locate(target), True)
        for source in sources:
            if name := source.text.rpartition("/")[2]:
                inside = source._replace(text=f"{target.text}/{name}")
                yield Write(given.locate(inside), True, is_certain=False)
        if deletes:
            yield Delete(given.locate(target), True, is_certain=False)


_TAR = "-v -z -j -J -f= --file= --verbose --gzip --bzip2 --xz --wildcards --exclude="
_LEVELS = "-NUMBER -d -f -q -v --decompress --force --quiet --verbose --best --fast"
_TO_OUTPUT = "-c --stdout -l --list -t --test"

# fmt: off
ROWS = [
    Form("tar|gtar|bsdtar", f"{_TAR} -t --list", "text...", READ_ONLY, test=_tar_only_lists,
         effects=_tar, examples=["tar tzf a.tgz", "tar -tvf a.tar"],
         but_not=["tar xf a.tar", "tar tIf sh a.tar", "tar -tf host:a.tar"]),
    Form("tar|gtar|bsdtar", f"""{_TAR} -c -x -r -u -p -a -k -C= --create --extract --directory=
         --strip-components= --remove-files -T=read --files-from=read -X=read""", "text...",
         untrusted="-I=script --use-compress-program=script --to-command=script", effects=_tar,
         test=lambda given: not _tar_only_lists(given),
         examples=["tar czf a.tgz src", "tar -xf a.tar -C b"], but_not=["tar tf a.tar"]),
    Form("unzip", "-l -p -t -v -q", "read text...", READ_ONLY, when="-l -p -t -v",
         options_first=True, examples=["unzip -l a.zip"],
         but_not=["unzip a.zip", "unzip a.zip -l"]),
    Form("unzip", "-o -n -q -j -u -d= -P=", "read text...", unless="-l -p -t -v", effects=_unzip,
         examples=["unzip -o a.zip -d b"], but_not=["unzip -l a.zip"]),
    Form("zipinfo", "-1 -l", "read text...", READ_ONLY,
         examples=["zipinfo -1 a.zip"], but_not=["zipinfo $FILE"]),
    Form("zip", "-NUMBER -r -q -j -u -y -x=", "write read...", recursive_when="-r",
         unless="-m --move", examples=["zip -r a.zip src"], but_not=["zip -m a.zip b"]),
    Form("zip", "-NUMBER -r -q -j -m --move", "write read+delete...", recursive_when="-r",
         when="-m --move", examples=["zip -m a.zip b"], but_not=["zip a.zip b"]),
    Form(_COMPRESSORS, f"{_LEVELS} {_TO_OUTPUT}", "read...", READ_ONLY, when=_TO_OUTPUT,
         recursive_when="-r --recursive", examples=["gzip -dc a.gz"], but_not=["gzip a"]),
    Form(_COMPRESSORS, f"{_LEVELS} -k --keep -r --recursive", "read...", FILES, unless=_TO_OUTPUT,
         recursive_when="-r --recursive", untrusted="-o=write -S= --suffix=", effects=_compress,
         examples=["gzip -9 a", "gunzip a.gz"], but_not=["gzip -c a", "gunzip -N a.gz"]),
    Form("patch", """-R -N -s -f -t -b -u -l -p= -F= -i=read -o=write -r=write -d=folder --strip=
         --input=read --output=write --directory=folder --dry-run --reverse --forward""",
         "write read", effects=_patch, examples=["patch -p1 -i a.diff"], but_not=["dispatch"]),
    Form("rsync", """
         -a -r -v -z -n -h -P -u -c -l -t -p -q --archive --recursive --verbose --dry-run
         --progress --delete --exclude= --include= --exclude-from=read --files-from=read""",
         "text...", untrusted="-e= --rsh= --log-file=write --backup-dir=write**", effects=_rsync,
         examples=["rsync -a src/ host:b"], but_not=["rsyncd"]),
]
# fmt: on
