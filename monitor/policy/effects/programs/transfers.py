"""The local files of programs that copy to or from another machine, or pack a whole folder."""

from collections.abc import Iterator

from monitor.policy.effects.forms import Arguments, Form
from monitor.policy.effects.model import Read, Write


def _sources(found: Arguments) -> Iterator[Read]:
    """Not every option is listed, so any operand without a host's or a bucket's name may be one."""
    for word in found.operands:
        if ":" not in word.text.partition("/")[0]:
            yield Read(found.locate(word), is_recursive=True, is_certain=False)


def _saved_here(found: Arguments) -> Iterator[Write]:
    for word in found.operands:
        _, slash, name = word.text.partition("?")[0].rpartition("/")
        if slash and name:
            yield Write(found.locate(word._replace(text=name)), is_certain=False)


# fmt: off
ROWS = [
    Form("scp", "-i= -F= -o= -P=", when="-r", effects=_sources,
         examples=["scp -r a host:"], but_not=["scp a host:"]),
    Form("7z|7za|7zz a|u", effects=_sources, examples=["7z a b.7z src"], but_not=["7z x b.7z"]),
    Form("docker|podman|kubectl cp", effects=_sources,
         examples=["docker cp a db:/b"], but_not=["docker ps"]),
    Form("aws s3 cp|mv|sync", effects=_sources,
         test=lambda found: found.name[-1] == "sync" or found.has("--recursive"),
         examples=["aws s3 sync . s3://a"], but_not=["aws s3 cp a s3://a"]),
    Form("rclone|gsutil|azcopy copy|cp|move|sync|rsync", effects=_sources,
         examples=["rclone copy a remote:"], but_not=["rclone ls remote:"]),
    Form("curl", when="-O --remote-name --remote-name-all", effects=_saved_here,
         examples=["curl -LO https://a.test/b"], but_not=["curl https://a.test/b"]),
    Form("wget", unless="-O --output-document --spider", effects=_saved_here,
         examples=["wget https://a.test/b"], but_not=["wget -O c https://a.test/b"]),
]
