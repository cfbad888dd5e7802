"""The card under the panes that says what came of a session, once it has stopped."""

from collections.abc import Sequence

from rich.text import Text

from monitor.actions.results import Results
from monitor.state.ending import Ending, ending
from monitor.state.files import files_of
from monitor.state.threads import Thread
from monitor.text import counted
from monitor.ui.render.ending import ending_card
from monitor.ui.widgets.canvas import Canvas

_READ_UNASKED = 40  # threads; a workflow can have a thousand, and each costs a read


class EndingCard(Canvas):
    def __init__(self, results: Results) -> None:
        super().__init__()
        self._results, self.is_hidden = results, False
        self._ending: Ending | None = None
        self._counts: tuple[str, ...] = ()
        self.wants_read: Sequence[Thread] = ()  # to count the files that they changed

    @property
    def has_come(self) -> bool:
        return self._ending is not None

    def catch_up(self) -> None:
        results = self._results
        self._ending, self.wants_read = ending(results.session), ()
        self.display = self.has_come and not self.is_hidden
        if not (self._ending and self.display):
            return
        files, unread = files_of(results.session), results.unread
        results.want_outputs(self.app.now(), self._ending.standing.since)
        if len(unread) <= _READ_UNASKED:
            self.wants_read = unread
        if behind := files.behind:
            self.app.changed()
        changed = "at least " * bool(unread or behind) + counted(len(files.changed), "file")
        listed = results.outputs
        unknown = "outputs not known" if results.trouble else "… outputs"
        self._counts = (
            f"{changed} changed",
            unknown if listed is None else counted(len(listed), "output"),
        )

    def facts(self) -> object:
        return self._ending, self._counts

    def draw(self, width: int, height: int) -> list[Text]:
        return ending_card(self._ending, self._counts, width, height) if self._ending else []
