"""Host patterns, compared with a URL's host after parsing."""

from dataclasses import dataclass

from monitor.policy.effects.addresses import Address, address_of, normal_host
from monitor.policy.rules.corrections import Mistyped
from monitor.policy.rules.match import Match


@dataclass(frozen=True)
class HostPattern:
    host: str
    is_for_subdomains: bool = False

    @classmethod
    def parse(cls, typed: str) -> "HostPattern":
        if host := normal_host(typed.removeprefix("*.")):
            return cls(host, typed.startswith("*."))
        if meant := address_of(typed if "://" in typed else f"https://{typed}").host:
            raise Mistyped("name only the host", [meant])
        raise ValueError(
            "name only the host, as in web_fetch:docs.python.org, "
            "or its subdomains, as in web_fetch:*.python.org"
        )

    def __str__(self) -> str:
        return "*." * self.is_for_subdomains + self.host

    @property
    def keys(self) -> list[str]:
        return self.host.split(".")

    def covers(self, address: Address) -> bool:
        return address.is_sure and self.catches(address) is Match.YES

    def catches(self, address: Address) -> Match:
        host = address.host or ""
        if host.endswith(f".{self.host}") if self.is_for_subdomains else host == self.host:
            return Match.YES
        return Match.NO if address.is_sure else Match.UNSURE
