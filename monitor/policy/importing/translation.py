"""What one of Claude Code's rules can become."""

from collections.abc import Sequence
from dataclasses import dataclass

Rules = Sequence[str]  # as they are typed in a policy


@dataclass(frozen=True)
class Translation:
    same: Rules = ()  # rules that mean the same, if there are any
    why_not: str = ""  # why there are none
    wider: Sequence[Rules] = ()  # for an ask or deny: choices that cover more, narrowest first
