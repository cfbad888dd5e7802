"""The files that threads changed and the session's outputs, with the chosen one below."""

from collections.abc import Iterable

from rich.text import Text
from textual.app import ComposeResult

from monitor.actions.outputs import Output
from monitor.actions.results import OUTPUTS, Results
from monitor.state.files import File, files_of
from monitor.sync.session.following import Study
from monitor.text import counted, one_line
from monitor.ui.input.keys import Key, relabelled
from monitor.ui.render.files import change, file_row, last_seen, output_row, path_text, previewed
from monitor.ui.render.lines import Part, Piece, TextFrame, joined, line, prose, ready, wrap
from monitor.ui.screens.dialog import Dialog, divider
from monitor.ui.screens.session import keys
from monitor.ui.widgets.canvas import Canvas
from monitor.ui.widgets.choices import Choices, Heading
from monitor.ui.widgets.pager import Pager, PagingUnderList

_MOST_CHANGES = 200  # that are shown of one file


class ChangedFiles(PagingUnderList, Dialog):
    KEYS = keys.FILES
    WIDEST = 140

    def __init__(self, results: Results, study: Study) -> None:
        super().__init__()
        self._results, self._study = results, study
        self._session, self._files = results.session, files_of(results.session)
        self.choices = Choices[File | Output](self._row)
        self.choices.on_choice = self._show_chosen
        self.pager = Pager(self._write)
        self._shows_content = False
        self._progress = ""
        self._listed: object = None
        self._shown: object = None
        self._shown_as_of: object = None

    def contents(self) -> ComposeResult:
        yield self.choices
        yield Canvas(self._divider)
        yield self.pager
        yield Canvas(self._limits)

    @property
    def heading(self) -> str:
        return f"Files · {self._progress}" if self._progress else "Files"

    def catch_up(self) -> None:
        results, files = self._results, files_of(self._session)
        results.want_outputs(self.app.now())
        self._study(unread := results.unread)
        count, self._progress = len(self._session.threads.all), ""
        if unread and self._session.ended == "deleted":
            self._progress = f"{counted(len(unread), 'thread')} can no longer be read"
        elif unread and results.is_replayed and unread[0].transcript.complete:
            self._progress = f"the log lacks events of {counted(len(unread), 'thread')}"
        elif unread:
            self._progress = f"reading threads… {count - len(unread):,} of {count:,}"
        if behind := files.behind:
            self._progress = self._progress or f"looking through {counted(behind, 'event')}…"
            self.app.changed()
        listed = (len(files.changed), results.outputs, results.trouble, bool(self._progress))
        if listed != self._listed:
            self._listed = listed
            self.choices.offer([*self._changed(), *self._outputs()])
            if self.choices.chosen is None:  # the two headings may have been in the way
                self.choices.choose(2)
        self.choices.fix_rows(min(len(self.choices.items), max(self.app.size.height // 3, 3)))
        self._show_chosen()

    def _changed(self) -> list[File | Output | Heading]:
        files = sorted(
            self._files.changed.values(), key=lambda f: (f.path.startswith(OUTPUTS), f.path)
        )
        none = "none so far" if self._progress else "none"
        return [Heading(f"Changed · {len(files) or none}"), *files]

    def _outputs(self) -> list[File | Output | Heading]:
        results = self._results
        unknown = "not known" if results.trouble else "listing…"
        count = unknown if results.outputs is None else len(results.outputs) or "none"
        whence = " · as calls in the log wrote them" * bool(results.is_replayed and results.outputs)
        return [Heading(f"Outputs · {count}{whence}"), *(results.outputs or ())]

    def _show_chosen(self) -> None:
        match chosen := self.choices.chosen:
            case Output():
                self._results.want_preview(chosen)
                as_of: object = self._results.preview
            case _:
                as_of = chosen and (len(chosen.changes), chosen.whole)
        if (chosen, self._shows_content) != self._shown:
            self.pager.restart()
        elif as_of != self._shown_as_of:
            self.pager.rewrite()
        self._shown, self._shown_as_of = (chosen, self._shows_content), as_of

    def _row(self, item: File | Output, width: int) -> Text:
        if isinstance(item, File):
            return file_row(item, self._session.threads, self.app.today(), width)
        return output_row(item, self._results, self.app.today(), width)

    def _divider(self, width: int, _: int) -> list[Text]:
        match chosen := self.choices.chosen:
            case File():
                name, about = chosen.path, "as last seen" if self._shows_content else "changes"
            case Output():
                name, about = chosen.filename, "preview"
            case _:
                return [divider(width)]
        pieces: list[Piece] = [path_text(name, width - len(about) - 8), (about, "muted")]
        return [divider(width, joined(pieces))]

    def _write(self, frame: TextFrame) -> list[Part]:
        match chosen := self.choices.chosen:
            case Output():
                return previewed(chosen, self._results.preview, frame)
            case File() if self._shows_content:
                return last_seen(chosen, self._files.content(chosen), frame)
            case File():
                return self._changes(chosen, frame)
        return prose("A file appears here once a write or an edit has succeeded.", frame, "muted")

    def _changes(self, file: File, frame: TextFrame) -> list[Part]:
        threads, parts = self._session.threads, []
        if len(file.authors) > 1:
            names = threads.names(sorted(file.authors, key=threads.name))
            parts += prose(f"⇄ Changed by {len(file.authors)} threads: {names}", frame, "warning")
        if (earlier := len(file.changes) - _MOST_CHANGES) > 0:
            words = f"⋯ {counted(earlier, 'earlier change')}, in the transcripts"
            parts += prose(words, frame, "muted")
        for touch in file.changes[-_MOST_CHANGES:]:
            parts += [ready(Text())] * bool(parts)
            parts += change(touch, self._files.call(touch), threads, self.app.today(), frame)
        return parts

    def _limits(self, width: int, _: int) -> list[Text]:
        rows = [divider(width, line(("Changes made through bash cannot be seen", "muted")))]
        if why := self._results.trouble:
            words = line((f"The outputs could not be listed. {one_line(why)}", "error"))
            rows += wrap(words, TextFrame(width))[:3]
        return rows

    # Keys

    @property
    def subject(self) -> object:
        return self.choices.chosen

    def keys_now(self) -> Iterable[Key]:
        return relabelled(self.KEYS, other_view="changes" if self._shows_content else "content")

    def why_not(self, key: Key) -> str | None:
        chosen = self.choices.chosen
        match key.action:
            case "open" | "other_view" if not isinstance(chosen, File):
                return "Choose a changed file."
            case "save" | "save_all" if not self._results.outputs:
                return "There is no output to save."
            case "save" if not isinstance(chosen, Output):
                return "Choose an output to save. Other files cannot be fetched from the sandbox."
            case "copy" if chosen is None:
                return "There is no file."
        return super().why_not(key)

    def do_other_list(self) -> None:
        on_a_file = isinstance(self.choices.chosen, File)
        self.choices.choose(len(self._files.changed) + 1 if on_a_file else 0)

    def do_other_view(self) -> None:
        self._shows_content ^= True

    def do_open(self) -> None:
        if isinstance(file := self.choices.chosen, File):
            thread = file.last.thread
            self.app.show_session(
                self._session, thread, thread.transcript.by_id.get(file.last.call_id)
            )

    def do_save(self) -> None:
        if isinstance(output := self.choices.chosen, Output):
            self._results.save([output])

    def do_save_all(self) -> None:
        self._results.save(self._results.outputs or ())

    def do_copy(self) -> None:
        if chosen := self.choices.chosen:
            self.app.copy(chosen.path if isinstance(chosen, File) else chosen.filename)
