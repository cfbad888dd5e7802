"""A row for each session: to watch them all, or to pick one to attach to."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from math import inf

from rich.text import Text
from textual.app import ComposeResult

from monitor.state.requests import Request, open_requests
from monitor.supervisor import Supervisor
from monitor.sync.fleet.rows import row_of
from monitor.sync.fleet.schedule import PollSchedule
from monitor.sync.session.following import LiveSession
from monitor.text import counted
from monitor.ui.input.keys import Guard, Key
from monitor.ui.render.bar import troubles
from monitor.ui.render.header import badge, inbox_marks
from monitor.ui.render.lines import joined, line, spread
from monitor.ui.render.overview import Rank, how_much_is_checked, sort_key, totals, what_waits
from monitor.ui.render.sessions import LEGEND, latest_work, session_row
from monitor.ui.screens.help import Help
from monitor.ui.screens.home import Home
from monitor.ui.screens.rules.dialog import RulesAndDecisions
from monitor.ui.screens.sessions import keys
from monitor.ui.screens.sessions.matching import matches
from monitor.ui.screens.sessions.preview import SessionPreview
from monitor.ui.widgets.canvas import Box, Canvas
from monitor.ui.widgets.choices import Choices, Choosing
from monitor.ui.widgets.fields import Field

_SECONDS_A_SESSION = 0.0005  # between two countings, so that thousands cost little
_NONE_YET = (
    "\n There are no sessions in this workspace.\n\n"
    " Start one:     session-monitor start\n"
    " Or try it out: session-monitor demo"
)


@dataclass
class Bookmark:
    """Where the operator was in the overview, for when they come back from a session."""

    order: list[LiveSession] = field(default_factory=list)
    chosen: LiveSession | None = None  # until they choose, the cursor keeps to the top row
    filter: str = ""


class Overview(Choosing, Home):
    KEYS = keys.OVERVIEW

    def __init__(
        self,
        supervisor: Supervisor,
        schedule: PollSchedule | None,
        bookmark: Bookmark,
        *,
        is_demo: bool,
    ) -> None:
        """With no schedule it is for picking: newest first, typing filters, and nothing is sent."""
        super().__init__()
        self.fleet, self._inbox, self.is_demo = supervisor.fleet, supervisor.inbox, is_demo
        self._is_picking = schedule is None
        self._schedule = schedule or PollSchedule(self.fleet)
        self._bookmark = bookmark = bookmark if schedule else Bookmark()
        self._coverage, self._ranks, self._spent = self._schedule.coverage, Counter[Rank](), 0
        self._counted_at = -inf
        self.box = Box(classes="has-the-keys")
        self.filter = Field(
            placeholder="Type to filter by title, message, agent, project, metadata, status or id",
            one_line=True,
        )
        self.field = self.filter if self._is_picking else None
        self.filter.text, self.filter.display = bookmark.filter, bool(bookmark.filter or self.field)
        self.preview = SessionPreview(self._inbox, self.fleet.clock, self._tags)
        self.choices = Choices[LiveSession](self._row, self._why_empty)
        self.choices.items, self.choices.chosen = self._matching(), bookmark.chosen

    def contents(self) -> ComposeResult:
        with self.box:
            yield self.filter
            yield self.choices
        if not self._is_picking:
            yield self.preview
        yield Canvas(self._bar, id="bar")

    def on_mount(self) -> None:
        if self._is_picking:
            self.do_reload()
        else:
            self.run_worker(self._schedule.reports.run())

    @property
    def own_requests(self) -> list[Request]:
        return self._inbox.requests

    @property
    def lets_the_queue_open(self) -> bool:
        return self.field is None

    def catch_up(self) -> None:
        now, bookmark, choices = self.app.steady(), self._bookmark, self.choices
        if bookmark.chosen or choices.index:
            bookmark.chosen = choices.chosen
        pause = 0 if self._is_picking else len(self.fleet.sessions) * _SECONDS_A_SESSION
        if is_due := now - self._counted_at >= pause:
            self._counted_at, self._coverage = now, self._schedule.coverage
            self._arrange(may_move=self.app.guard.is_hands_off(now))
        if self.filter.text != bookmark.filter:
            bookmark.filter, choices.items, choices.chosen = self.filter.text, (), None
        if is_due or not choices.items:
            if bookmark.chosen is None:
                choices.items, choices.chosen = (), None
            choices.offer(self._matching())
        count = len(choices.items)
        if self._is_picking:
            title = counted(count, "session") + " so far" * (not self._coverage.is_listed)
        else:
            title = "Sessions" + f" · {count:,} match" * bool(bookmark.filter)
        self.box.set_title(title)
        is_near_the_end = count - (choices.index or 0) <= choices.size.height + 1
        self._schedule.look_at(choices.in_sight, is_near_the_end=is_near_the_end)
        if not self._is_picking:
            self.preview.show(choices.chosen)

    def _arrange(self, *, may_move: bool) -> None:
        """No row moves while the operator is at the keys, and the chosen one never does."""
        bookmark, chosen, now = self._bookmark, self._bookmark.chosen, self.app.now()
        if self._is_picking:
            bookmark.order = self._schedule.listed
            return
        ranks = {live: sort_key(live, self._inbox, now) for live in self.fleet.sessions.values()}
        self._ranks = Counter(rank for rank, _ in ranks.values())
        self._spent = sum(live.session.spent or 0 for live in ranks)
        if not may_move:
            bookmark.order = list(dict.fromkeys([*bookmark.order, *ranks]))
            return
        order = sorted((live for live in ranks if live is not chosen), key=ranks.__getitem__)
        if chosen and chosen in bookmark.order:
            order.insert(bookmark.order.index(chosen), chosen)
        bookmark.order = order

    def _matching(self) -> Sequence[LiveSession]:
        words, order = self.filter.text.casefold().split(), self._bookmark.order
        return (
            [live for live in order if matches(live, words, self._tags(live))] if words else order
        )

    def _tags(self, live: LiveSession) -> list[str]:
        metadata = (live.session.info and live.session.info.metadata) or {}
        return [f"{key}={value}" for key, value in metadata.items()]

    # Drawing

    def header(self, width: int, *, counts: bool = False) -> Text:
        marks = inbox_marks(self._inbox, None, counts=counts)
        marks += [("read-only", "info")] * self.fleet.client.settings.read_only
        if self._is_picking:
            left = line(("session-monitor", "bold"), "  pick a session")
        else:
            left = totals(self._ranks, self._spent)
            link = ("● live", "success") if self._coverage.is_listed else ("○ listing", "muted")
            marks.append((" ↻ down ", "error.badge") if self.fleet.list_trouble else link)
        right = line(joined(marks, "  "), " ")
        return spread(line(badge(is_demo=self.is_demo), left), right, width)

    def _row(self, live: LiveSession, width: int) -> Text:
        inbox, session = self._inbox, live.session
        if inbox.attends(session):
            requests = inbox.requests_in(session)
        else:
            requests = [r for r in open_requests(session) if live.checked_at and not r.wants_result]
        now, work = self.app.now(), latest_work(session, width) if live.is_live else None
        row = row_of(live, now)
        return session_row(row, requests, now, width, work=work, reads_reports=not self._is_picking)

    def _bar(self, width: int, height: int) -> list[Text]:
        coverage, chosen = self._coverage, self.choices.chosen
        list_trouble = self.fleet.list_trouble
        rows = [
            *troubles(
                self._inbox,
                list_trouble or (chosen and (chosen.trouble or chosen.session.unreadable)),
                width,
            )
        ]
        if not self._is_picking:
            waiting = what_waits(self._inbox)
            rows.append(spread(waiting, how_much_is_checked(coverage, self.app.now()), width))
        return [row if self.is_active else Text() for row in rows]

    def _why_empty(self) -> str:
        if not self._coverage.is_listed:
            return "\n The list could not be read." if self.fleet.list_trouble else "\n Loading…"
        return "\n No session matches. Esc clears the filter." if self.filter.text else _NONE_YET

    # Keys

    @property
    def subject(self) -> object:
        chosen = self.choices.chosen
        return (chosen, self.filter.text) if chosen and self._is_picking else None

    def keys_now(self) -> Iterable[Key]:
        if not self._is_picking:
            return keys.FILTER if self.field else keys.OVERVIEW
        # If rules would answer as soon as the session is attached, Enter is guarded like sending.
        self.catch_up()
        chosen = self.choices.chosen
        rules = self._inbox.rulebook.policy(chosen and chosen.session.id).rules
        guard = Guard.SENDS if any(rule.verdict != "ask" for rule in rules) else Guard.FREE
        return [replace(key, guard=guard) if key.action == "attach" else key for key in keys.PICKER]

    def why_not(self, key: Key) -> str | None:
        if key.action == "attach":
            if self.field:
                self.catch_up()  # with the last letters typed
            return None if self.choices.chosen else "There is no session to open."
        if key.action == "clear_filter" and not (self.field or self.filter.text):
            return "There is no filter."
        return super().why_not(key)

    def do_attach(self) -> None:
        self._bookmark.chosen = chosen = self.choices.chosen
        assert chosen
        self.app.show_session(chosen.session)

    def do_rules(self) -> None:
        self.app.open(RulesAndDecisions(self._inbox, None))

    def do_help(self) -> None:
        self.app.open(Help(self, LEGEND))

    def do_filter(self) -> None:
        self.filter.display = True
        self.type_in(self.filter)

    def do_clear_filter(self) -> None:
        self.filter.clear()
        self.filter.display = False
        self.type_in(None)

    def do_reload(self) -> None:
        self._schedule = PollSchedule(self.fleet)
        self.run_worker(self._schedule.browse(), exclusive=True)

    def do_close(self) -> None:
        if self.filter.text:
            self.filter.clear()
        else:
            self.app.exit()

    def do_preview_down(self) -> None:
        self.preview.pager.page(1)

    def do_preview_up(self) -> None:
        self.preview.pager.page(-1)
