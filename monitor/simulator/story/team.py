"""The agents of the demo, the session that they work in, and the policy that they meet."""

from ..service.agents import define_agent, permission, toolset
from ..service.service import Service
from ..service.sessions import Session
from ..service.stamps import format_time
from ..service.wire import Json

POLICY = """\
version = 1

allow = ["bash:@read-only", "bash:ruff check", "mcp:github/get_*"]
deny = [{ rule = "bash:git push", reason = "Leave pushing to me." }]
"""

_GITHUB = {"type": "url", "name": "github", "url": "https://mcp.example.com/github"}
_GITHUB_TOOLS = {
    "type": "mcp_toolset",
    "mcp_server_name": "github",
    "default_config": permission("always_ask"),
    "configs": [{"name": "get_file_contents", **permission("always_allow")}],
}
_RUN_CI = {
    "type": "custom",
    "name": "run_ci",
    "description": "Run a job on the team's own CI, and wait for its verdict.",
    "input_schema": {
        "type": "object",
        "properties": {"job": {"type": "string"}, "repeat": {"type": "integer"}},
        "required": ["job"],
    },
}

LEAD = define_agent(
    "Engineering Lead",
    id="agent_demo",
    model="claude-opus-5-6",
    version=7,
    description="Plans engineering work and hands it out.",
    system=(
        "You lead a small engineering team. Split the work, delegate it, and check what comes "
        "back. Ask the advisor before you settle on a design. Never push to main."
    ),
    tools=[toolset(bash="always_ask", edit="always_ask")],
    skills=[{"type": "custom", "skill_id": "skill_01ShopConventions", "version": "4"}],
)
REVIEWER = define_agent(
    "Reviewer",
    version=3,
    description="Reads code and finds the cause of a failure.",
    system="Find causes, not symptoms. Reproduce a failure before you explain it. Change nothing.",
    tools=[toolset(bash="always_ask")],
)
RESEARCHER = define_agent(
    "Researcher",
    model="claude-haiku-5-5",
    version=2,
    description="Searches the tracker and the web.",
    system="Look for earlier reports and upstream documentation. Cite what you opened.",
    tools=[toolset(bash="always_ask"), _GITHUB_TOOLS],
    mcp_servers=[_GITHUB],
)
TEST_WRITER = define_agent(
    "Test Writer",
    version=5,
    description="Writes regression tests and the smallest fix that passes them.",
    system="Write the failing test first. Tests wait on conditions, never on the clock.",
    tools=[toolset(bash="auto", edit="always_ask"), _RUN_CI],
    skills=[{"type": "custom", "skill_id": "skill_01PytestPatterns", "version": "2"}],
)


def checkout_session(service: Service) -> Session:
    session = service.session("Fix flaky checkout tests", LEAD, budget=500)
    session.roster.agents = {agent["name"]: agent for agent in (REVIEWER, RESEARCHER, TEST_WRITER)}
    session.roster.workflows = True
    session.vault_ids = ["vlt_01ShopEngineering"]
    session.resources = _resources(format_time(session.created_at))
    session.is_given("ci-failures.log")
    return session


def _resources(at: str) -> list[Json]:
    repository = {
        "type": "github_repository",
        "id": "sesrsc_01ShopRepository",
        "url": "https://github.com/example/shop",
        "mount_path": "/workspace/shop",
        "checkout": {"type": "branch", "name": "fix/flaky-checkout"},
    }
    log = {
        "type": "file",
        "id": "sesrsc_01FailuresLog",
        "file_id": "file_01FailuresLog",
        "mount_path": "/workspace/ci-failures.log",
    }
    return [resource | {"created_at": at, "updated_at": at} for resource in (repository, log)]
