"""Offers rules for a request, from narrow to wide, each with what it would allow now."""

from collections.abc import Iterable
from dataclasses import replace

from rich.text import Text
from textual.app import ComposeResult

from monitor.approvals.context import request_context
from monitor.approvals.inbox import Inbox
from monitor.approvals.warnings import circumstances_of
from monitor.policy.offers import offers
from monitor.policy.rules.prefixes import Prefix
from monitor.policy.rules.rule import Rule, describe
from monitor.policy.rules.scopes import Exact
from monitor.records.policy_file import PolicyError
from monitor.state.changes import Topic
from monitor.state.requests import Request
from monitor.text import counted, one_line
from monitor.ui.input.keys import SENDS, Key, reading_on
from monitor.ui.render.lines import Part, TextFrame, column, exact, fit, line, prose, ready, spread
from monitor.ui.render.request_context import notes
from monitor.ui.render.requests import batch, request_row
from monitor.ui.render.tools import summary
from monitor.ui.screens.approvals import keys
from monitor.ui.screens.dialog import ConfirmDialog, divider
from monitor.ui.widgets.canvas import Canvas
from monitor.ui.widgets.choices import Choices
from monitor.ui.widgets.pager import Pager, PagingUnderList

Offer = tuple[Rule, ...]


def offers_for(request: Request, inbox: Inbox) -> list[Offer]:
    policy = inbox.rulebook.policy(request.session.id)
    return offers(request.call, circumstances_of(request), policy)


class RuleMaker(PagingUnderList, ConfirmDialog):
    HEADING = "Stop asking"
    KEYS = keys.RULE

    def __init__(
        self, inbox: Inbox, request: Request, offered: list[Offer], *, was_read: bool
    ) -> None:
        super().__init__()
        self._inbox, self._request, self._was_read = inbox, request, was_read
        self._allowed: dict[Offer, list[Request]] = {offer: [] for offer in offered}
        self._has_changed = inbox.changes.watch(Topic.REQUESTS)
        self.choices = Choices[Offer](self._row)
        self.choices.items = offered
        self.choices.fix_rows(len(offered))
        self.pager = Pager(self._listing, least_rows=3)
        self.choices.on_choice = self.pager.restart

    def contents(self) -> ComposeResult:
        call = self._request.call
        yield Canvas(lambda width, _: [fit(summary(call, TextFrame(width)), width), Text()])
        yield self.choices
        yield Canvas(self._consequence)
        yield self.pager

    def catch_up(self) -> None:
        if self._has_changed():
            self._allowed = {offer: self._inbox.allowed_with(offer) for offer in self._allowed}

    def _here(self, offer: Offer) -> list[Request]:
        return [each for each in self._allowed[offer] if each.session is self._request.session]

    def _row(self, offer: Offer, width: int) -> Text:
        who = column(one_line(offer[0].agent or "all agents"), min(width // 4, 20))
        count = f"allows {len(self._here(offer)):>2}"
        return spread(line(_in_words(offer)), line((who, "special"), "  ", (count, "muted")), width)

    def _consequence(self, width: int, _: int) -> list[Text]:
        if not (offer := self.choices.chosen):
            hint = "Choose with ↓ to see what each would allow."
            return [Text(), divider(width, line((hint, "muted")))]
        is_open_ended = any(isinstance(rule.scope, Prefix) for rule in offer)
        caution = "Any further arguments are allowed too." * is_open_ended
        now = f"It allows {counted(len(self._here(offer)), 'waiting request')} now"
        return [line((caution, "warning")), divider(width, now)]

    def _listing(self, frame: TextFrame) -> list[Part]:
        """As things stood when the offer was chosen: requests that come later are its purpose."""
        said = notes(self._request, request_context(self._request, self._inbox), frame)
        if not (offer := self.choices.chosen):
            return said
        inbox, here = self._inbox, self._here(offer)

        def whole(requests: list[Request]) -> list[Part]:
            return batch({r: request_context(r, inbox) for r in requests}, requests, inbox, frame)

        spelled = (str(rule) for rule in offer if not isinstance(rule.scope, Exact))
        parts = [part for rule in spelled for part in exact(rule, frame, "+", "info")]
        if self._was_read and self._request in here:
            parts += [ready(request_row(self._request, self.app.now(), frame.width)), *said]
        parts += whole([r for r in here if not (self._was_read and r == self._request)])
        if elsewhere := [each for each in self._allowed[offer] if each not in here]:
            also = "Saved for good, it also allows these in other sessions:"
            parts += prose(also, frame, "warning") + whole(elsewhere)
        return parts

    @property
    def subject(self) -> object:
        return self.choices.chosen and (self.choices.chosen, self.pager.unseen is None)

    def keys_now(self) -> Iterable[Key]:
        if not (self.choices.chosen and self.pager.unseen is not None):
            return self.KEYS
        return [reading_on(key) if key.guard is SENDS else key for key in self.KEYS]

    def why_not(self, key: Key) -> str | None:
        if key.action not in ("make", "save"):
            return None
        if key.action == "save" and not self._inbox.rulebook.file:
            return "There is no policy file to save it in while --no-policy is on."
        if not self.choices.chosen:
            return "Choose a rule first, with ↓."
        return self._inbox.why_cannot_answer([self._request])

    def do_make(self) -> None:
        rules = [replace(rule, source="this run") for rule in self.choices.chosen or ()]
        self._inbox.rulebook.add(self._request.session.id, rules)
        self._done("In force until the monitor quits.")

    def do_save(self) -> None:
        rulebook = self._inbox.rulebook
        try:
            rulebook.save(self.choices.chosen or ())
        except PolicyError as error:
            self.app.tell(f"Nothing was saved. {error}", bad=True)
        else:
            self._done(f"Saved in {rulebook.file and rulebook.file.path.name}.")

    def _done(self, words: str) -> None:
        self.do_close()
        self.app.say(f"{words} L lists rules, and removes one.", "success")


def _in_words(offer: Offer) -> str:
    """Several prefixes are said together: commands that start with cd, git diff."""
    prefixes = [rule for rule in offer if isinstance(rule.scope, Prefix)]
    said = [describe(rule) for rule in offer if rule not in prefixes[1:]]
    if prefixes:
        said[offer.index(prefixes[0])] += "".join(f", {rule.scope}" for rule in prefixes[1:])
    return one_line(" + ".join(said))
