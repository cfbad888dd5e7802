"""A GitHub repository for a new session to mount, read from a URL as people paste it."""

import re
from typing import Any, NamedTuple
from urllib.parse import unquote

GITHUB_TOKEN = "SESSION_MONITOR_GITHUB_TOKEN"

_URL = re.compile(
    r"(?:(?:(?:git\+)?(?:https?|ssh|git)://)?(?:git@)?(?:www\.)?github\.com(?::(?:22|443)/|[:/]))?"
    r"(?P<owner>[\w-]+)/(?P<name>[\w.-]+?)(?:\.git)?(?:/(?P<page>[^?#]*))?"
    r"(?P<query>\?[^#]*)?(?:#(?P<fragment>.*))?",
    re.ASCII | re.IGNORECASE | re.DOTALL,
)
_CREDENTIAL = re.compile(r"^(?!(?:[\w+]+://)?git@)(?:[\w+]+://)?[^/#]*@|[?&]\w*token=")
_COMMIT = re.compile(r"[0-9a-f]{40}", re.IGNORECASE)
_NOT_IN_A_BRANCH = re.compile(r"^$|[\s~^:?*\[\\]|\.\.")


class Repository(NamedTuple):
    owner: str
    name: str
    ref: str | None = None  # a branch, or a commit's full hash

    def resource(self, token: str) -> dict[str, Any]:
        url = f"https://github.com/{self.owner}/{self.name}"
        resource: dict[str, Any] = {"type": "github_repository", "url": url}
        if self.ref and _COMMIT.fullmatch(self.ref):
            resource["checkout"] = {"type": "commit", "sha": self.ref}
        elif self.ref:
            resource["checkout"] = {"type": "branch", "name": self.ref}
        if token:
            resource["authorization_token"] = token
        return resource


def parse_repository(typed: str) -> Repository:
    """Raises ValueError with what to type instead. No message repeats the URL."""
    if _CREDENTIAL.search(typed):
        raise ValueError(
            f"the URL holds a user or a token, which others could see: take it out, and set "
            f"{GITHUB_TOKEN}"
        )
    if not (url := _URL.fullmatch(typed)):
        raise ValueError("give a repository on github.com, as in https://github.com/acme/shop#main")
    # After a query, as in ?tab=readme-ov-file#usage, the fragment is a heading on the page.
    fragment = None if url["query"] else url["fragment"]
    if url["query"] and url["fragment"] and "-ov-file" not in url["query"]:
        raise ValueError("what follows # could be a branch or a heading: take out the ? part")
    refs = {_ref_of_page(url["page"] or ""), fragment} - {None}
    if len(refs) > 1:
        raise ValueError("the URL names two branches: write OWNER/NAME#BRANCH")
    if (ref := refs.pop() if refs else None) is None:
        return Repository(url["owner"], url["name"])
    if _NOT_IN_A_BRANCH.search(ref := unquote(ref).removeprefix("refs/heads/")):
        raise ValueError("the branch is empty, or has a character that git does not allow")
    return Repository(url["owner"], url["name"], ref)


def _ref_of_page(page: str) -> str | None:
    match page.rstrip("/").split("/"):
        case [""]:
            return None
        case ["tree", branch]:
            return branch
        case ["commit", commit] if _COMMIT.fullmatch(commit):
            return commit
        case ["tree", _, *_]:
            raise ValueError(
                "what follows /tree/ could be a branch or a folder: write OWNER/NAME#BRANCH"
            )
    raise ValueError("the URL is of a page within the repository: write OWNER/NAME#BRANCH")
