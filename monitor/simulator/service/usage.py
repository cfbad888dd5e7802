"""What a thread or a session has used so far."""

from dataclasses import dataclass

from .stamps import SECOND, Clock
from .wire import Json, money


@dataclass
class Usage:
    clock: Clock
    cents: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    _active: int = 0
    _active_since: int | None = None

    def count(self, request: Json) -> None:
        self.input_tokens += request["input_tokens"]
        self.output_tokens += request["output_tokens"]
        self.cached_tokens += request["cache_read_input_tokens"]

    def set_active(self, active: bool) -> None:
        now = self.clock.now()
        self._active = self._active_until(now)
        self._active_since = now if active else None

    @property
    def active_seconds(self) -> float:
        return round(self._active_until(self.clock.now()) / SECOND, 3)

    def as_json(self) -> Json:
        return {
            "active_seconds": self.active_seconds,
            "input_tokens": self.input_tokens,
            "output_tokens": self.output_tokens,
            "cache_read_input_tokens": self.cached_tokens,
            "cache_creation": {
                "ephemeral_5m_input_tokens": self.input_tokens // 2,
                "ephemeral_1h_input_tokens": 0,
            },
            "list_cost": money(self.cents),
        }

    def _active_until(self, now: int) -> int:
        return self._active + (0 if self._active_since is None else now - self._active_since)


def request_usage(output: str) -> Json:
    """Plausible token counts for a model request that wrote this."""
    return {
        "input_tokens": 1_840,
        "output_tokens": 40 + len(output) // 4,
        "cache_creation_input_tokens": 920,
        "cache_read_input_tokens": 11_260,
    }
