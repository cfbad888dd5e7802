"""The text of a new policy file."""

_HEADING = """\
# What session-monitor answers for you. Deny beats ask, and ask beats allow.
# Whatever no rule covers is put to you. A policy is not a sandbox.
# Try a rule with: session-monitor policy check --command 'git status | head'
version = 1
"""

# The first saved rule is added to this, so that saving it allows nothing else.
NO_RULES = f"{_HEADING}\nallow = [\n]\n"

STARTER = f"""{_HEADING}
# An agent that may both edit files and run tests can run any code.
allow = [
  "bash:@read-only",              # commands that only look, such as ls, grep and git diff
  "bash:@checks",                 # tests, linters, type checkers, formatters and builds
  "bash:@git-local",              # git commands that lose no work and publish nothing
  "read",
  "grep",
  "glob",
  # "web_fetch:docs.python.org",  # one host
  # "mcp:github/get_*",           # some tools of an MCP server
  # "reviewer=bash:make docs",    # commands that start with these words, for one agent
]

# A guard is an ask or deny rule with a path. It protects the path from every tool and command.
ask = [
  # "change:**/.github/**",
]

deny = [
  # {{ rule = "read:**/.env*", except = ["read:**/.env.example"] }},
  # {{ rule = "bash:git push", reason = "Leave pushing to me." }},
]

# A project adds rules for the sessions that it picks, and for all their threads.
# [projects.shop]
# repository = "github.com/acme/shop"
# allow = ["change:/workspace/shop/**", "bash:make migrate"]
"""
