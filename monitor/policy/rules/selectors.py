"""Checks the values by which a project's table picks sessions."""

from typing import Any

from monitor.policy.rules.projects import is_repository_name, repository_name

_EXAMPLES = {
    "coordinator": '"Infra Ops"',
    "repository": '"github.com/acme/shop"',
    "environment": '"env_01ABC"',
    "metadata": '{ stage = "prod" }',
}
SELECTORS = tuple(_EXAMPLES)
NO_SELECTOR = (
    "picks no sessions; give it a repository, coordinator, environment or metadata, "
    f"as in repository = {_EXAMPLES['repository']}"
)


def parse_selector(key: str, value: object) -> Any:
    """Parse a selector's value. A ValueError never repeats the value, which may hold a token."""
    example = f"{key} = {_EXAMPLES[key]}"
    if key == "metadata":
        if isinstance(value, dict) and value and all(isinstance(v, str) for v in value.values()):
            return tuple(sorted(value.items()))
        raise ValueError(f"write metadata as a table with each value in quotes: {example}")
    if isinstance(value, list):
        raise ValueError(f"a project has one {key}; write a project for each, with {example}")
    if not (isinstance(value, str) and (text := value.strip())):
        raise ValueError(f"write {key} as text in quotes: {example}")
    if key == "environment" and not text.startswith("env_"):
        raise ValueError(f"give the environment's id, not its name: {example}")
    if key == "repository" and not is_repository_name(text := repository_name(text)):
        raise ValueError(f"give the host, owner and name of one repository: {example}")
    return text
