"""List the files that a session delivered, or save them."""

from argparse import ArgumentParser, Namespace
from contextlib import aclosing, suppress
from pathlib import Path

from monitor.cli import options, values
from monitor.cli.output import json_line, local_time, say, show, size, table
from monitor.cli.progress import progress_bar

_NONE = "The session has delivered no files. A new file takes a few seconds to be listed."


def configure(parser: ArgumentParser) -> None:
    options.session(parser)
    about = "save the files in DIR; existing files are never overwritten"
    parser.add_argument("-o", "--output", metavar="DIR", type=values.folder, help=about)
    options.json(parser)
    options.account(parser)


async def run(arguments: Namespace) -> int:
    from monitor.actions.outputs import NotSaved, Output, list_outputs, safe_name, save
    from monitor.cli.wiring import client_for
    from monitor.protocol.wire import timestamp

    async def saved(output: Output) -> Path:
        name, total = safe_name(output.filename), output.size_bytes
        with progress_bar() as advance:
            return await save(
                client,
                output,
                arguments.output,
                lambda done: advance(done, total, f"{name}: {size(done)} of {size(total)}"),
            )

    def report(output: Output, path: Path | None) -> None:
        if not arguments.json:
            return show(str(path))
        created = output.created_at and timestamp(output.created_at)
        fields = output.model_dump(include={"id", "filename", "mime_type", "size_bytes"})
        return json_line(fields | {"created_at": created, "path": path and str(path)})

    failures = 0
    async with aclosing(client_for(arguments)) as client:
        await client.session(arguments.session)  # so that a mistyped id is an error
        outputs = await list_outputs(client, arguments.session)
        if not (arguments.json or (arguments.output and outputs)):
            rows = (
                [o.id, local_time(o.created_at), size(o.size_bytes), o.filename] for o in outputs
            )
            table(("file", "created", "size", "name"), rows, _NONE)
            return 0
        for output in outputs:
            try:
                with suppress(BrokenPipeError):  # keep saving even if nobody reads the names
                    report(output, await saved(output) if arguments.output else None)
            except NotSaved as error:
                say(str(error))
                failures += 1
    return 1 if failures else 0
