"""How much a policy spares the operator on real calls, and how quickly it decides."""

import statistics
import time

from monitor.policy.effects.shell.lines import read_line
from monitor.policy.effects.warnings import warnings_in
from monitor.policy.policy import Circumstances
from tests.conftest import RECORDINGS
from tests.policy.calls import call, decided, policy_of, real_calls
from tests.policy.learning import learn
from tests.policy.test_read_only import DOING_MORE
from tests.policy.test_sets import ALL, SETS

READ_ONLY = policy_of("bash:@read-only")


def thousand_rules():
    """Most are about the programs that the calls run, so that they cannot simply be passed over."""
    programs = ("git", "go", "npm", "grep", "make")
    return policy_of(
        "bash:@read-only",
        *(f"bash:{programs[n % 5]} job-{n}" for n in range(599)),
        *(f"write:/workspace/part-{n}/**" for n in range(100)),
        ask=[f"bash:{programs[n % 5]} ask-{n}" for n in range(100)],
        deny=[f"bash:{programs[n % 5]} deny-{n} --force" for n in range(200)],
    )


def milliseconds(rules, command):
    """With a call and a text that no cache has seen."""
    request = call(command=command)
    began = time.perf_counter()
    rules.decide(request, Circumstances("reviewer"))
    return (time.perf_counter() - began) * 1000


async def policy(stage, report, rounds):
    rules, piece = thousand_rules(), "git log -5 'a b' && "
    for number in range(rounds):
        for name, pieces in (("short", 200), ("long", 2000)):
            text = f"{piece * pieces}ls {number}"
            report.add(name, milliseconds(rules, text) * 1000 / len(text))
    report.row(
        "Deciding a line ten times as long, a character", "long", " µs", "short", at_most=1.5
    )

    lines = DOING_MORE.strip().splitlines()
    report.add("more", sum(decided(READ_ONLY, line) == "allow" for line in lines))
    report.row(
        f"Allowed by `@read-only`, of {len(lines)} commands that do more than look", "more", ""
    )

    if not (projects := real_calls(RECORDINGS.parent / "commands")):
        print("| Policy on real calls | skipped: they are not in ../shared/commands | | | |")
        return
    requests = [request for each in projects.values() for request in each]
    titles = ("Real bash calls that `@read-only` allows", "With `@checks`", "With `@git-local` too")
    for count, (title, least) in enumerate(zip(titles, (35, 72, 78), strict=True), 1):
        sets = policy_of(*SETS[:count])
        allowed = sum(decided(sets, request) == "allow" for request in requests)
        report.add(f"sets {count}", 100 * allowed / len(requests))
        report.row(title, f"sets {count}", "%", at_least=least)
    warned = sum(bool(warnings_in(request.use)) for request in requests)
    report.add("warned", 100 * warned / len(requests))
    report.row("Real bash calls with a warning", "warned", "%", at_most=2)
    report.add("learnt", 100 * sum(learn(each)[0] for each in projects.values()) / len(requests))
    report.row("With each default offer of `s` too", "learnt", "%", at_least=86)

    commands = list(dict.fromkeys(request.use.input["command"] for request in requests))
    for _ in range(rounds):
        report.add("decide", statistics.median(milliseconds(rules, each) for each in commands))
    report.row("Deciding a real call under 1,000 rules", "decide", " ms", at_most=1)


def shapes():
    """Each program and set of options that the three sets allow among the real calls, to review."""
    found = set()
    for requests in real_calls(RECORDINGS.parent / "commands").values():
        for request in (each for each in requests if decided(ALL, each) == "allow"):
            for command in read_line(request.use.input["command"]).commands:
                program, *rest = (word.text for word in command.words)
                named = [word for word in rest if word[:1].isalpha()][
                    : program in ("git", "go", "gh")
                ]
                options = {w.partition("=")[0].rstrip("0123456789") for w in rest if w[:1] == "-"}
                found.add(" ".join([program, *named, *sorted(options)]))
    return sorted(found)


if __name__ == "__main__":
    print(*shapes(), sep="\n")
