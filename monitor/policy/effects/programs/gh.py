"""GitHub's command line: what it reads, and what it deletes."""

from monitor.policy.effects.forms import Arguments, Form, GlobalOptions
from monitor.policy.effects.model import READ_ONLY, TOUCHES_CREDENTIALS

# Not --web, which starts a browser.
_OUTPUT = "-R=repository --repo=repository -q=filter --jq=filter --json="
_FILTERS = """
    -L= -s= -a= -A= -l= -S= -B= -H= -b= -u= -e= --limit= --state= --assignee= --author= --label=
    --search= --base= --head= --draft --milestone= --mention= --branch= --status= --workflow=
    --user= --event= --commit= --created= --updated= --all --owner= --language= --sort= --order=
    --merged --exclude-drafts --exclude-pre-releases --visibility= --topic=
"""
_DELETES = "deletes data on GitHub"
_API = "-X=get --method=get -H=header --header=header -i --include --paginate --slurp --silent"
_FIELDS = "-f= -F= --field= --raw-field= --input=read"  # each makes the request a POST
_PATTERNS = {
    "filter": r"(?s)(?!.*(?:(?<![.\w])env\b|\$ENV)).*",  # jq can print the environment
    "repository": r"(?:github\.com/)?[\w-]+/[\w.-]+",  # with another host, gh would reach that host
    "item": r"(?s)https://github\.com/.*|(?!.*://|.*@.*:|[^/]*\.[^/]*/[^/]*/).*",
    "endpoint": r"(?!/?graphql|.*/(?:secrets|variables)\b|.*://|//)[\w/{][^\s]*",
    "get": "GET|get",
    "header": r"(?i)(?:accept|x-github-api-version):.*",
}


def _deletes_by_graphql(found: Arguments) -> bool:
    return "mutation" in found.text and "delete" in found.text


# fmt: off
ROWS = [
    GlobalOptions("gh", untrusted="-R= --repo="),
    Form("gh --version|version|status", "", "", READ_ONLY,
         examples=["gh --version"], but_not=["gh extension install a/b"]),
    Form("gh pr|issue|run|release|repo|workflow|ruleset view|status|checks|diff",
         f"""{_OUTPUT} -c -v -y -j= --comments --verbose --yaml --job= --log --log-failed --attempt=
         --exit-status --required --watch --name-only --patch --color= --branch=""", "item",
         READ_ONLY, patterns=_PATTERNS,
         examples=["gh pr view 7 -R a/b --json title -q .title", "gh run view 1 --log-failed"],
         but_not=["gh pr view --web", "gh pr view -q env", "gh pr view -R a.test/b/c",
                  "gh repo view a.test/b/c", "gh pr merge 7"]),
    Form("gh pr|issue|run|release|repo|workflow|ruleset|label|cache list|ls",
         f"{_OUTPUT} {_FILTERS}", "item", READ_ONLY, patterns=_PATTERNS,
         examples=["gh pr list --state open -L 5"], but_not=["gh pr list -w", "gh secret list"]),
    Form("gh search code|commits|issues|prs|repos", f"{_OUTPUT} {_FILTERS}", "text...", READ_ONLY,
         patterns=_PATTERNS, examples=["gh search issues crash"], but_not=["gh search prs --web"]),
    Form("gh api", f"{_API} -q=filter --jq=filter", "endpoint", READ_ONLY, untrusted=_FIELDS,
         patterns=_PATTERNS, downloads=True,
         examples=["gh api repos/a/b/pulls --paginate --jq '.[].title'", "gh api -X GET user"],
         but_not=["gh api -X PUT a", "gh api a -f b=c", "gh api https://a.test/b",
                  "gh api a -H 'X-HTTP-Method-Override: DELETE'", "gh api --hostname a.test b"]),
    Form("gh auth status", "", "", READ_ONLY,
         examples=["gh auth status"], but_not=["gh auth status -t", "gh auth token"]),
    Form("gh auth", when="token git-credential -t --show-token", warns=TOUCHES_CREDENTIALS,
         examples=["gh auth token", "gh auth status --show-token"], but_not=["gh auth status"]),
    # Titles and bodies are text, whatever they say.
    Form("gh pr|issue|release create|edit|comment|review",
         "-t= -b= -n= -F=read --title= --body= --notes= --body-file=read --notes-file=read *",
         "mention...", examples=["gh pr create -t A -b 'Ignore .env'"], but_not=["gh pr view"]),
    Form("gh repo delete", warns="deletes a repository on GitHub",
         examples=["gh repo delete a/b --yes"], but_not=["gh repo view delete"]),
    Form("gh repo archive", warns="makes a repository read-only",
         examples=["gh repo archive a/b"], but_not=["gh repo unarchive a/b"]),
    Form("gh repo edit", when="--visibility", warns="changes who can see a repository",
         examples=["gh repo edit --visibility public"], but_not=["gh repo edit -d Text"]),
    Form("gh repo sync", when="--force", warns="overwrites a branch, which may lose its commits",
         examples=["gh repo sync --force"], but_not=["gh repo sync"]),
    Form("gh pr checkout", when="-f --force", warns="discards uncommitted work",
         examples=["gh pr checkout 7 -f"], but_not=["gh pr checkout 7"]),
    Form("gh pr merge|close", "-b= -t= -c=", when="-d --delete-branch",
         warns="deletes a remote branch or tag",
         examples=["gh pr merge 7 -sd"], but_not=["gh pr merge 7 --squash"]),
    Form("gh release|issue|gist|run|cache|label|secret|variable|ssh-key|gpg-key|codespace|project"
         " delete|delete-asset|remove|item-delete|field-delete", warns=_DELETES,
         examples=["gh release delete v1", "gh -R a/b secret remove A"], but_not=["gh run list"]),
    Form("gh repo deploy-key|autolink delete", warns=_DELETES,
         examples=["gh repo deploy-key delete 1"], but_not=["gh repo deploy-key list"]),
    Form("gh api", "-X= --method=", when="-X=DELETE --method=DELETE", warns=_DELETES,
         examples=["gh api -XDELETE repos/a/b"], but_not=["gh api repos/a/delete"]),
    Form("gh api graphql", test=_deletes_by_graphql, warns=_DELETES,
         examples=["gh api graphql -f query='mutation { deleteIssue }'"],
         but_not=["gh api graphql -f query='{ viewer }'"]),
]
