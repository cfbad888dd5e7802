"""The overview's rows: their order, which are folded and which are marked.

No row moves or folds while the operator is at the keys, except by the operator's own act. A row
that is no longer done comes out of the fold at once.
"""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from enum import Enum, auto

from monitor.sync.session.following import LiveSession
from monitor.ui.render.overview import Rank


class Fold(Enum):
    ROW = auto()  # stands for the sessions that are done


Item = LiveSession | Fold


class Listing:
    """It outlasts the screen, so that the operator comes back from a session to the same place."""

    def __init__(self) -> None:
        self.order: list[LiveSession] = []
        self.chosen: Item | None = None  # until the operator chooses, the cursor keeps to the top
        self.filter = ""
        self.marked: set[LiveSession] = set()
        self.folded: set[LiveSession] = set()
        self.shows_done = False
        self.counts = Counter[Rank]()

    def arrange(self, ranks: Mapping[LiveSession, tuple[Rank, float]], *, may_move: bool) -> None:
        self.counts = Counter(rank for rank, _ in ranks.values())
        self.marked &= ranks.keys()
        done = {live for live, (rank, _) in ranks.items() if rank is Rank.DONE}
        self.folded &= done
        if not may_move or self.marked:
            self.order = list(dict.fromkeys([*self.order, *ranks]))
            return
        chosen = self.chosen
        self.folded |= {live for live in done if live is not chosen}
        order = sorted((live for live in ranks if live is not chosen), key=ranks.__getitem__)
        if isinstance(chosen, LiveSession) and chosen in self.order:
            order.insert(self.order.index(chosen), chosen)
        self.order = order

    def fold(self, sessions: Collection[LiveSession]) -> None:
        """They go last, so that no other row moves if one of them comes back."""
        self.folded.update(sessions)
        self.order.sort(key=self.folded.__contains__)

    def remove(self, sessions: Collection[LiveSession]) -> None:
        self.order = [live for live in self.order if live not in sessions]

    def items(self, matches: Callable[[LiveSession], bool] | None) -> Sequence[Item]:
        """A filter looks through the done sessions too, and shows those that match."""
        found = [*filter(matches, self.order)] if matches else self.order
        listed: list[Item] = [live for live in found if live not in self.folded]
        done = [live for live in found if live in self.folded]
        if matches:
            return [*listed, *done]
        return [*listed, Fold.ROW, *done * self.shows_done] if done else listed
