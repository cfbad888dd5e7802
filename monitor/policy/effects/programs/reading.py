"""Programs that print files, list folders or filter text."""

from monitor.policy.effects.forms import Arguments, Form
from monitor.policy.effects.model import FILES, READ_ONLY, Write
from monitor.policy.effects.shell.words import Word

_SORT = """
    -b -c -C -d -f -g -h -i -m -M -n -r -R -s -u -V -z -k= -t= -S= --numeric-sort --reverse --check
    --human-numeric-sort --general-numeric-sort --month-sort --unique --version-sort --ignore-case
    --ignore-leading-blanks --dictionary-order --stable --merge --zero-terminated --key= --parallel=
    --field-separator= --buffer-size=
"""
_SORT_MORE = "-T=mention --temporary-directory=mention --compress-program=script --files0-from=read"
_UNIQ = """
    -c -d -D -u -i -z -f= -s= -w= --count --repeated --unique --ignore-case --all-repeated --group
    --skip-fields= --skip-chars= --check-chars=
"""
_XXD = "-p -r -u -i -b -e -a -l= -s= -c= -g="
_SUMS = "md5sum|sha1sum|sha224sum|sha256sum|sha384sum|sha512sum|b2sum|cksum|sum|shasum|md5"


def _outputs(given: Arguments) -> list[Word]:
    """uniq and xxd write their second operand, which may be the second match of a glob."""
    return [word for at, word in enumerate(given.operands) if at or not word.is_single]


# fmt: off
ROWS = [
    # Contents
    Form("cat|tac|nl|od|rev|cmp|comm|paste|join|fold|fmt|expand|unexpand|column|pr", "*", "read...",
         READ_ONLY, examples=["cat -n a.py *.md", "paste -sd, a"], but_not=["cat $FILE"]),
    Form("head|tail", "* -NUMBER -n= -c= --lines= --bytes=", "read...", READ_ONLY,
         examples=["head -50", "tail -n +2 a.csv"], but_not=["head $FILE"]),
    Form("cut", "* -d= -f= -c= -b= --delimiter= --fields=", "read...", READ_ONLY,
         examples=["cut -d / -f 2 a"], but_not=["cut -f1 $FILE"]),
    Form(f"wc|{_SUMS}", "*", "read...", READ_ONLY, untrusted="--files0-from=read",
         examples=["wc -l *.py", "sha256sum a"], but_not=["wc --files0-from=a"]),
    Form("zcat|gzcat|bzcat|xzcat|zstdcat", "-f -q", "read...", READ_ONLY,
         examples=["zcat a.gz"], but_not=["zstdcat --rm a.zst"]),
    Form("less|more|bat|batcat", "-N -R -S -n -p", "read...",  # they may start other programs
         examples=["less a"], but_not=["lesskey a"]),
    Form("file", "-b -i -L -h -k --brief --mime --mime-type --mime-encoding", "read...", READ_ONLY,
         examples=["file -b a"], but_not=["file -C"]),
    Form("strings", "-a -f -NUMBER -n= -t= -e=", "file+read...", READ_ONLY,
         patterns={"file": "[^@].*"},  # @a reads options from a, and prints them in its errors
         examples=["strings -n 8 a.out"], but_not=["strings @a"]),
    Form("hexdump|hd", "-C -b -c -d -o -x -v -n= -s= -e=", "read...", READ_ONLY,
         examples=["hexdump -C a"], but_not=["hexdump -f format a"]),
    Form("base64|base32", "-d -D -w= --decode --wrap= --ignore-garbage", "read", READ_ONLY,
         untrusted="-o=write --output=write", examples=["base64 -d a"], but_not=["base64 -o b a"]),
    Form("diff", """
         -u -c -r -q -s -y -w -b -B -i -a -N -p -t -E -Z -d -U= -C= -W= -x= -I= -L= --unified --text
         --context --brief --recursive --new-file --side-by-side --suppress-common-lines --exclude=
         --color --ignore-all-space --ignore-space-change --ignore-blank-lines --ignore-case
         --label= --strip-trailing-cr --report-identical-files --width= --minimal --from-file=read
         --to-file=read -X=read --exclude-from=read""", "read...", READ_ONLY,
         recursive_when="-r --recursive -N --new-file",
         examples=["diff -ru a b"], but_not=["diff -l a b"]),

    # Names and sizes
    Form("ls|dir|vdir", "* -I= --ignore= --hide=", "list...", READ_ONLY, default=".",
         recursive_when="-R --recursive", examples=["ls", "ls -la *"], but_not=["ls $FOLDER"]),
    Form("stat", "* -c= --format= --printf=", "list...", READ_ONLY,
         examples=["stat -c %s a"], but_not=["stat $FILE"]),
    Form("realpath|readlink", "*", "list...", READ_ONLY,
         examples=["readlink -f a"], but_not=["realpath $FILE"]),
    Form("du", "* -d= --max-depth= --exclude= -X=read --exclude-from=read", "list**...", READ_ONLY,
         default=".", untrusted="--files0-from=read",
         examples=["du -sh *"], but_not=["du --files0-from=a"]),
    Form("tree", """
         -a -d -f -i -h -s -p -u -g -t -r -n -x -D -F -C -J -L== -I== -P== --dirsfirst --noreport
         --gitignore --prune --du --charset= --filelimit=""", "list**...", READ_ONLY, default=".",
         untrusted="-o=write", examples=["tree -L 2 -I dist"], but_not=["tree -o a", "tree -R"]),

    # No files
    Form("basename|dirname|tr|seq|expr|factor|numfmt|sleep", "*", "text...", READ_ONLY,
         examples=["tr -d x", "basename a/.env"], but_not=["seq $COUNT"]),

    # Filters that can also write
    Form("sort", _SORT, "read...", READ_ONLY, untrusted=_SORT_MORE,
         test=lambda given: not given.has("-o --output"),
         examples=["sort -t: -k2 -rn a"], but_not=["sort -rof", "sort --out=f", "sort *"]),
    Form("sort", f"{_SORT} -o=write --output=write", "read...", FILES, when="-o --output",
         untrusted=_SORT_MORE, examples=["sort -o b a"], but_not=["sort a"]),
    *(row for name, options in (("uniq", _UNIQ), ("xxd", _XXD)) for row in (
        Form(name, options, "read", READ_ONLY, options_first=True,
             test=lambda given: not _outputs(given),
             examples=[f"{name} -u a"], but_not=[f"{name} a b", f"{name} a -u", f"{name} a*"]),
        Form(name, options, "read text", FILES, options_first=True,
             test=_outputs,
             effects=lambda given: (Write(given.locate(word)) for word in _outputs(given)),
             examples=[f"{name} a b"], but_not=[f"{name} a"]),
    )),
    Form("shuf", "-n= -i= -r -z --head-count=", "read", READ_ONLY,
         untrusted="-o=write --output=write", examples=["shuf -n 3 a"], but_not=["shuf -o b a"]),
    Form("iconv", "-c -s -l -f= -t= --from-code= --to-code=", "read...", READ_ONLY,
         untrusted="-o=write --output=write",
         examples=["iconv -f latin1 -t utf8 a"], but_not=["iconv -o b a"]),
]
# fmt: on
