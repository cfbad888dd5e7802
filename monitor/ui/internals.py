"""Every use of Textual's private API, so that an upgrade has one place to check."""

from textual.app import App


class PlainApp(App[str], inherit_bindings=False):
    """It can write to the terminal, and leaves reporting a crash to whoever runs it."""

    crash: BaseException | None = None

    def write_to_terminal(self, sequence: str) -> None:
        if self._driver:
            self._driver.write(sequence)

    def _handle_exception(self, error: Exception) -> None:
        # Textual's own report prints local variables, and so agents' text and perhaps the key.
        super()._handle_exception(error)
        self._exit_renderables.clear()
        self.crash = self.crash or getattr(error, "error", error)
