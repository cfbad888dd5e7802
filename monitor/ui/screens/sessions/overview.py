"""A row for each session: to watch them all, or to pick one to attach to."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import inf

from rich.text import Text
from textual.app import ComposeResult

from monitor.state.requests import Request
from monitor.supervisor import Supervisor
from monitor.sync.fleet.schedule import PollSchedule
from monitor.sync.session.following import LiveSession
from monitor.text import counted
from monitor.ui.input.keys import Guard, Key
from monitor.ui.render.bar import troubles
from monitor.ui.render.header import badge, inbox_marks
from monitor.ui.render.lines import joined, line, spread
from monitor.ui.render.overview import how_much_is_checked, sort_key, totals, what_waits
from monitor.ui.render.sessions import LEGEND
from monitor.ui.screens.help import Help
from monitor.ui.screens.rules.dialog import RulesAndDecisions
from monitor.ui.screens.sessions import keys
from monitor.ui.screens.sessions.acting import Acting
from monitor.ui.screens.sessions.listing import Fold, Item, Listing
from monitor.ui.screens.sessions.matching import matches, tags_of
from monitor.ui.screens.sessions.preview import SessionPreview
from monitor.ui.screens.sessions.rows import fold_row, listed_row
from monitor.ui.widgets.canvas import Box, Canvas
from monitor.ui.widgets.choices import Choices, Choosing
from monitor.ui.widgets.fields import Field

_SECONDS_A_SESSION = 0.0005  # between two countings, so that thousands cost little
_NONE_YET = (
    "\n There are no sessions in this workspace.\n\n"
    " Start one:     session-monitor start\n"
    " Or try it out: session-monitor demo"
)


class Overview(Choosing, Acting):
    KEYS = keys.OVERVIEW

    def __init__(
        self,
        supervisor: Supervisor,
        schedule: PollSchedule | None,
        listing: Listing,
        *,
        is_demo: bool,
    ) -> None:
        """With no schedule it is for picking: newest first, typing filters, and nothing is sent."""
        super().__init__()
        self.fleet, self._inbox, self.is_demo = supervisor.fleet, supervisor.inbox, is_demo
        self.supervisor, self._is_picking = supervisor, schedule is None
        self._schedule = schedule or PollSchedule(self.fleet)
        self.listing = listing = listing if schedule else Listing()
        self._coverage, self._spent = self._schedule.coverage, 0
        self._counted_at = -inf
        self.box = Box(classes="has-the-keys")
        self.filter = Field(
            placeholder="Type to filter by title, message, agent, project, metadata, status or id",
            one_line=True,
        )
        self.field = self.filter if self._is_picking else None
        self.filter.text, self.filter.display = listing.filter, bool(listing.filter or self.field)
        self.preview = SessionPreview(self._inbox, self.fleet.clock, self._tags)
        self.choices = Choices[Item](self._row, self._why_empty)
        self.choices.items, self.choices.chosen = self._matching(), listing.chosen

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
            self.run_worker(self.supervisor.done.keep_fresh())
            if read := [*filter(self.supervisor.done.is_done, self.supervisor.visited)]:
                self.fold(read)

    @property
    def own_requests(self) -> list[Request]:
        return self._inbox.requests

    @property
    def lets_the_queue_open(self) -> bool:
        return self.field is None

    def catch_up(self) -> None:
        now, listing, choices = self.app.steady(), self.listing, self.choices
        if listing.chosen or choices.index:
            listing.chosen = choices.chosen
        pause = 0 if self._is_picking else len(self.fleet.sessions) * _SECONDS_A_SESSION
        if is_due := now - self._counted_at >= pause:
            self._counted_at, self._coverage = now, self._schedule.coverage
            self._arrange(may_move=self.is_active and self.app.guard.is_hands_off(now))
        if self.filter.text != listing.filter:
            listing.filter, choices.items, choices.chosen = self.filter.text, (), None
        if is_due or not choices.items:
            if listing.chosen is None:
                choices.items, choices.chosen = (), None
            choices.offer(self._matching())
        count = len(choices.items)
        if self._is_picking:
            title = counted(count, "session") + " so far" * (not self._coverage.is_listed)
        else:
            title = "Sessions" + f" · {count:,} match" * bool(listing.filter)
            title += f" · {len(listing.marked):,} marked" * bool(listing.marked)
        self.box.set_title(title)
        is_near_the_end = count - (choices.index or 0) <= choices.size.height + 1
        in_sight = [item for item in choices.in_sight if isinstance(item, LiveSession)]
        self._schedule.look_at(in_sight, is_near_the_end=is_near_the_end)
        if not self._is_picking:
            chosen = self.chosen
            # Under the queue, another request's command could be taken for the one being answered.
            is_hidden = not self.is_active and chosen and self._inbox.count_in(chosen.session)
            self.preview.show(None if is_hidden else chosen)

    def relist(self) -> None:
        self._counted_at = -inf
        self.catch_up()

    def _arrange(self, *, may_move: bool) -> None:
        if self._is_picking:
            self.listing.order = self._schedule.listed
            return
        now, done, archived = self.app.now(), self.supervisor.done, self.supervisor.batches.archived
        ranks = {
            live: sort_key(live, self._inbox, now, is_done=done.is_done(live))
            for live in self.fleet.sessions.values()
            if live not in archived
        }
        self._spent = sum(live.session.spent or 0 for live in ranks)
        self.listing.remove(archived)
        if self.chosen in archived:
            self.step_off()
        self.listing.arrange(ranks, may_move=may_move)

    def _matching(self) -> Sequence[Item]:
        words = self.filter.text.casefold().split()
        return self.listing.items(
            (lambda live: matches(live, words, self._tags(live))) if words else None
        )

    def _tags(self, live: LiveSession) -> list[str]:
        return tags_of(live.session, self._inbox.rulebook)

    # Drawing

    def header(self, width: int, *, counts: bool = False) -> Text:
        marks = inbox_marks(self._inbox, None, counts=counts)
        marks += [("read-only", "info")] * self.fleet.client.settings.read_only
        if not self._is_picking:
            link = ("● live", "success") if self._coverage.is_listed else ("○ listing", "muted")
            marks.append((" ↻ down ", "error.badge") if self.fleet.list_trouble else link)
        left, right = line(badge(is_demo=self.is_demo)), line(joined(marks, "  "), " ")
        if self._is_picking:
            about = line(("session-monitor", "bold"), "  pick a session")
        else:
            room = width - left.cell_len - right.cell_len - 1
            about = totals(self.listing.counts, self._spent, room)
        return spread(line(left, about), right, width)

    def _row(self, item: Item, width: int) -> Text:
        if isinstance(item, Fold):
            is_all = self.choices.items[0] is item and self._coverage.is_whole
            return fold_row(self.listing, is_all=is_all)
        now, reads_reports = self.app.now(), not self._is_picking
        return listed_row(item, self.listing, self._inbox, now, width, reads_reports=reads_reports)

    def _bar(self, width: int, height: int) -> list[Text]:
        coverage, chosen = self._coverage, self.chosen
        list_trouble = self.fleet.list_trouble
        rows = [
            *troubles(
                self._inbox,
                list_trouble or ((chosen.trouble or chosen.session.unreadable) if chosen else None),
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
        if not self._is_picking:
            return super().subject
        return (self.chosen, self.filter.text) if self.chosen else None

    def keys_now(self) -> Iterable[Key]:
        if not self._is_picking:
            return keys.FILTER if self.field else super().keys_now()
        # If rules would answer as soon as the session is attached, Enter is guarded like sending.
        self.catch_up()
        chosen = self.chosen
        rules = self._inbox.rulebook.policy(chosen.session.id if chosen else None).rules
        guard = Guard.SENDS if any(rule.verdict != "ask" for rule in rules) else Guard.FREE
        return [replace(key, guard=guard) if key.action == "attach" else key for key in keys.PICKER]

    def why_not(self, key: Key) -> str | None:
        if key.action == "attach":
            if self.field:
                self.catch_up()  # with the last letters typed
            return None if self.choices.chosen else "There is no session to open."
        if key.action == "clear_filter":
            is_set = self.field or self.filter.text or self.listing.marked
            return None if is_set else "There is no filter."
        return super().why_not(key)

    def do_attach(self) -> None:
        self.listing.chosen = self.choices.chosen
        if self.chosen:
            self.app.show_session(self.chosen.session)
        else:
            self.listing.shows_done ^= True
            self.relist()

    def do_rules(self) -> None:
        self.app.open(RulesAndDecisions(self._inbox, None))

    def do_help(self) -> None:
        self.app.open(Help(self, LEGEND))

    def do_filter(self) -> None:
        self.filter.display = True
        self.type_in(self.filter)

    def do_keep_filter(self) -> None:
        self.filter.display = bool(self.filter.text)
        self.type_in(None)

    def do_clear_filter(self) -> None:
        if self.listing.marked and not self.field:
            self.listing.marked.clear()
            return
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
