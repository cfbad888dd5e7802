"""The overview's keys that act on the chosen session, or on the marked ones."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from monitor.actions.done import stop_of, why_keep_listed, why_not_done
from monitor.actions.steering import Steering
from monitor.api.errors import NOT_WHILE_READ_ONLY
from monitor.state import steering
from monitor.state.activity import anyone_is_busy
from monitor.supervisor import Supervisor
from monitor.sync.session.following import LiveSession
from monitor.text import counted
from monitor.ui.input.keys import LEADS, Key, relabelled
from monitor.ui.screens.home import Home
from monitor.ui.screens.session.budget import BudgetEditor
from monitor.ui.screens.session.message import Message
from monitor.ui.screens.session.questions import InterruptAll
from monitor.ui.screens.sessions import keys
from monitor.ui.screens.sessions.confirmations import ConfirmSessions, MessageToSessions, Proposal
from monitor.ui.screens.sessions.listing import Fold, Item, Listing
from monitor.ui.widgets.choices import Choices

_SENDING = ("message", "interrupt", "budget", "archive")
_ON_MANY = ("done", "message", "interrupt", "archive")
_MOVED_ON = "The session has had new activity since this list was made."


class Acting(Home):
    supervisor: Supervisor
    listing: Listing
    choices: Choices[Item]

    def relist(self) -> None:
        """Show at once what an act has changed."""
        raise NotImplementedError

    @property
    def chosen(self) -> LiveSession | None:
        return chosen if isinstance(chosen := self.choices.chosen, LiveSession) else None

    @property
    def _undoes(self) -> bool:
        listing, chosen = self.listing, self.choices.chosen
        if listing.marked:
            return listing.marked <= listing.folded
        return chosen is Fold.ROW or chosen in listing.folded

    @property
    def subject(self) -> object:
        return self.chosen and (self.chosen, stop_of(self.chosen.session))

    def keys_now(self) -> Iterable[Key]:
        found: Iterable[Key] = keys.OVERVIEW
        if self._undoes or self.listing.marked:  # neither hides a row without a second key
            label = "undo" if self._undoes else "done"
            found = [replace(k, guard=LEADS, label=label) if k is keys.DONE else k for k in found]
        if self.choices.chosen is Fold.ROW:
            found = relabelled(found, attach="fold" if self.listing.shows_done else "show")
        return relabelled(found, clear_filter="unmark") if self.listing.marked else found

    def why_not(self, key: Key) -> str | None:
        action = key.action
        if action in _SENDING and self.supervisor.fleet.client.settings.read_only:
            return NOT_WHILE_READ_ONLY
        if action in _ON_MANY and self.listing.marked:
            return None
        if action == "done" and self._undoes:
            return None
        if action not in (*_SENDING, "done", "mark"):
            return super().why_not(key)
        if not (live := self.chosen):
            return "No session is chosen."
        if action in ("done", "mark"):
            return why_not_done(live) if action == "done" else None
        return _why_not(action, live, self.supervisor.steered.get(live))

    def perform(self, key: Key) -> None:
        if key.action in (*_SENDING, "done", "mark", "mark_all"):
            self.listing.chosen = self.choices.chosen  # so that the row stays where it is
        super().perform(key)

    # Marking

    def do_mark(self) -> None:
        assert self.chosen
        self.listing.marked ^= {self.chosen}

    def do_mark_all(self) -> None:
        listing = self.listing
        rows = {item for item in self.choices.items if isinstance(item, LiveSession)}
        rows = rows - listing.folded or rows
        listing.marked = listing.marked - rows if rows <= listing.marked else listing.marked | rows

    def _targets(self) -> list[Steering]:
        targets = self.listing.marked or [self.chosen]
        return [self.supervisor.steering(live) for live in self.listing.order if live in targets]

    def _confirm(self, sessions: list[Steering], proposal: Proposal) -> None:
        def act(included: list[Steering]) -> None:
            self.listing.marked.clear()
            proposal.act(included)

        self.app.open(ConfirmSessions(sessions, replace(proposal, act=act)))

    # Done

    def do_done(self) -> None:
        if self._undoes:
            self._undo()
        elif self.listing.marked:
            sessions, remark = self._targets(), "They fold away until they have new activity."
            why_not = _unless_moved_on(sessions, lambda each: why_not_done(each.live))
            self._confirm(sessions, Proposal("Mark {} done?", remark, why_not, self._mark_done))
        else:
            self._mark_done(self._targets())

    def _mark_done(self, sessions: list[Steering]) -> None:
        stops = {each.live: stop_of(each.session) for each in sessions}
        self.supervisor.done.mark(stops)
        self.fold(stops)

    def fold(self, sessions: Iterable[LiveSession]) -> None:
        self.listing.fold(folding := set(sessions))
        if self.chosen in folding:
            self.step_off()
        self.relist()

    def step_off(self) -> None:
        """The chosen row is going. Choose the next that is left, so that none is passed over."""
        listing, items, place = self.listing, self.choices.items, self.choices.index or 0
        left = set(listing.order) - listing.folded
        nearest = (item for item in (*items[place:], *items[:place][::-1]) if item in left)
        listing.chosen = self.choices.chosen = next(nearest, Fold.ROW if listing.folded else None)

    def _undo(self) -> None:
        done, listing = self.supervisor.done, self.listing
        sessions = [each.live for each in self._targets()] or done.marked_last(listing.folded)
        done.undo(sessions)
        listing.marked.clear()
        self.relist()
        if sessions:
            listing.chosen = self.choices.chosen = min(sessions, key=listing.order.index)
            title = self.supervisor.steering(sessions[0]).title
            self.app.say(
                f"To read again: {counted(len(sessions), 'session') if sessions[1:] else title}"
            )

    # Sending

    def do_message(self) -> None:
        sessions, batches = self._targets(), self.supervisor.batches

        def why_not(each: Steering) -> str | None:
            return _why_not("message", each.live, each) or steering.why_no_message(each.session)

        def review(text: str) -> None:
            send = partial(batches.message, text=text)
            self._confirm(sessions, Proposal("Send this to {}?", text, why_not, send))

        if self.listing.marked:
            self.app.open(MessageToSessions(len(sessions), batches, review))
        else:
            self.app.open(Message(sessions[0], sessions[0].session.primary))

    def do_interrupt(self) -> None:
        sessions = self._targets()
        if self.listing.marked:
            remark = "Every thread stops, and open requests close unanswered."
            act = self.supervisor.batches.interrupt
            self._confirm(sessions, Proposal("Interrupt {}?", remark, _asking("interrupt"), act))
        else:
            self.app.open(InterruptAll(sessions[0], sessions[0].session.primary))

    def do_budget(self) -> None:
        assert self.chosen
        self.app.open(BudgetEditor(self.supervisor.steering(self.chosen)))

    def do_archive(self) -> None:
        sessions, act = self._targets(), self.supervisor.batches.archive
        remark = "This cannot be undone. An archived session can be read, but does no more work."
        why_not = _unless_moved_on(sessions, _asking("archive"))
        self._confirm(sessions, Proposal("Archive {}?", remark, why_not, act, is_permanent=True))


WhyNot = Callable[[Steering], str | None]


def _asking(action: str) -> WhyNot:
    return lambda each: _why_not(action, each.live, each)


def _unless_moved_on(sessions: list[Steering], why_not: WhyNot) -> WhyNot:
    stops = {each: stop_of(each.session) for each in sessions}
    return lambda e: why_not(e) or (None if stop_of(e.session) == stops[e] else _MOVED_ON)


def _why_not(action: str, live: LiveSession, steered: Steering | None) -> str | None:
    session = live.session
    if session.ended and (action, session.ended) != ("archive", "terminated"):
        return f"The session was {session.ended}."
    match action:
        case "archive":
            return steering.why_no_session_archive(session) or why_keep_listed(live)
        case "budget":
            return steering.why_no_budget(session)
        case "interrupt" if live.checked_at and not live.trouble:
            is_busy = steering.is_running(session) or anyone_is_busy(session)
            if not (is_busy or session.has_open_run or steering.why_keep_in_sight(session)):
                return "The session is idle, so an interrupt would have no effect."
        case "message" if steered:
            return steered.why_not(action, session.primary)
    return None
