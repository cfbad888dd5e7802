"""One file to a command, named as the command is. Its docstring's first line goes in the overview.

    def configure(parser: ArgumentParser) -> None      # its arguments; see monitor.cli.options
    async def run(arguments: Namespace) -> int | None  # its exit code, where that is not 0

Every file here is imported to read any command line, so each imports what is heavy inside `run`.
"""
