"""The paths that earn a warning, whichever tool or program touches them."""

import re
from collections.abc import Iterator

from monitor.policy.effects.model import TOUCHES_CREDENTIALS, Loss, PathEffect, loss

_CREDENTIALS = re.compile(
    r"(?<![\w-])\.(?:env(?!\.(?:example|sample|template))|envrc|ssh|aws|gnupg|azure|netrc|npmrc"
    r"|pypirc|pgpass|git-credentials|kube/config|docker/config\.json|config/(?:gh|gcloud))\b"
    r"|\bid_(?:rsa|dsa|ecdsa|ed25519)\b|/etc/g?shadow\b|/proc/[^/\s]+/environ\b|/run/secrets\b"
    r"|\w\.(?:pem|p12|pfx|keystore)\b|(?:^|[\s/])[\w-]+\.(?:key|env)(?=\s|$)|/credentials(?![\w./])"
    r"|\b(?:credentials|secrets?)\.(?:json|ya?ml|toml|ini|txt|env)\b",
    re.IGNORECASE,
)


def losses_at(effect: PathEffect) -> Iterator[Loss]:
    """Called for every read, write, deletion and mention of a path."""
    if _CREDENTIALS.search(effect.location.text):
        yield loss(TOUCHES_CREDENTIALS, effect.location)
