"""What a new session can be given. All of it is checked before the session exists."""

import re

from ..service.service import Service
from ..service.stamps import format_time
from ..service.wire import Json, Refusal

_REPOSITORY = re.compile(r"https://github\.com/[\w-]+/([\w.-]+)")
_REPOSITORY_FIELDS = {"type", "url", "authorization_token", "checkout", "mount_path"}


def checked_metadata(given: object) -> dict[str, str]:
    if not (isinstance(given, dict) and len(given) <= 16):
        raise Refusal("metadata: must be an object of at most 16 pairs")
    for key, value in given.items():
        if not (isinstance(value, str) and len(key) <= 64 and len(value) <= 512):
            raise Refusal("metadata: a key takes 64 characters, and a value a string of 512")
    return given


def mounted_resources(service: Service, given: object) -> list[Json]:
    """As the session will list them, which is without their tokens."""
    if not isinstance(given, list):
        raise Refusal("resources: must be a list")
    resources = [_repository(service, each) for each in given]
    if len({each["mount_path"] for each in resources}) < len(resources):
        raise Refusal("resources: two have the same mount_path")
    return resources


def _repository(service: Service, given: Json) -> Json:
    match given:
        case {"type": "github_repository", "url": str(url)} if named := _REPOSITORY.fullmatch(url):
            pass
        case _:
            raise Refusal("resources: must be a github_repository with a GitHub URL")
    if extra := given.keys() - _REPOSITORY_FIELDS:
        raise Refusal(f"resources.{min(extra)}: Extra inputs are not permitted")
    match checkout := given.get("checkout"):
        case None | {"type": "branch", "name": str()} | {"type": "commit", "sha": str()}:
            pass
        case _:
            raise Refusal("resources.checkout: must be a branch or a commit")
    now = format_time(service.clock.now())
    return {
        "type": "github_repository",
        "id": service.ids.new("sesrsc"),
        "url": url,
        "mount_path": given.get("mount_path") or f"/workspace/{named[1]}",
        "checkout": checkout,
        "created_at": now,
        "updated_at": now,
    }
