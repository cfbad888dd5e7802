"""One file to a command, named as the command is. Its docstring's first line goes in the overview.

    def configure(parser: ArgumentParser) -> None      # its arguments; see monitor.cli.options
    async def run(arguments: Namespace) -> int | None  # its exit code, where that is not 0

`--help` imports every file here, so each imports what is heavy inside `run`.
"""
