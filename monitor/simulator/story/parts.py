"""What each child does. A part returns its report, which depends on what it was allowed."""

from . import shop
from .scripted import ScriptedThread


async def review_code(reviewer: ScriptedThread) -> str:
    await reviewer.say("I'll reproduce the failure before reading anything.")
    reproduced = await reviewer.ask(
        "bash",
        shop.FLAKY_RUN,
        seconds=3,
        fails=True,
        command="pytest tests/checkout/test_reserve.py --count 20 -q",
    )
    await reviewer.use("read", shop.RESERVE, file_path=shop.RESERVE_PATH)
    await reviewer.use("grep", shop.CALLERS, pattern=r"reserve\(", path=f"{shop.ROOT}/checkout")
    await reviewer.think(5)
    await reviewer.say(
        "This is a **real race**, not a bad test. `reserve()` reads the stock, awaits, and "
        f"writes back what it read:\n\n```python\n{shop.RACY}```\n\n"
        "Two carts can both see `available == 1`, and both succeed."
    )
    evidence = "It failed 3 runs in 20." if reproduced else "I was not allowed to reproduce it."
    return f"`reserve()` has a read-then-write race that can oversell. {evidence}"


async def review_tests(reviewer: ScriptedThread) -> str:
    await reviewer.say("Flaky tests often begin with one commit, so I'll see what changed lately.")
    command = f"cd {shop.ROOT} && git log --oneline -3 | head"
    dated = await reviewer.ask("bash", shop.GIT_LOG, command=command)
    await reviewer.use("glob", shop.TEST_FILES, pattern="*.py", path=shop.TESTS)
    await reviewer.use("grep", shop.SLEEPS, pattern=r"sleep\(", path=shop.TESTS)
    await reviewer.use("read", shop.FIXTURES, file_path=f"{shop.TESTS}/conftest.py")
    await reviewer.think(2)
    await reviewer.say(
        "Two things make the suite fragile:\n\n"
        "1. The `stock` fixture has **module** scope, so tests share one row.\n"
        "2. Two tests `sleep` and hope that the webhook has landed.\n\n"
        "Neither explains two carts getting the same item."
    )
    since = " The failures began with `9f3c1ab`." if dated else ""
    return f"A shared fixture and two sleeps are worth fixing, but are not the cause.{since}"


async def research(researcher: ScriptedThread) -> str:
    await researcher.think(1.5)
    await researcher.say("First, whether anyone has reported this outside CI.")
    searched = await researcher.ask(
        "search_issues",
        shop.ISSUES,
        server="github",
        repo="example/shop",
        query="checkout oversold OR flaky",
        state="open",
    )
    await researcher.use("web_search", shop.SEARCH, query="postgres conditional update race")
    researcher.thread.fails("The model is overloaded. Trying again shortly.")
    await researcher.pause(4)
    await researcher.use("web_fetch", shop.ISOLATION, seconds=2, url=shop.SEARCH.split()[-1])
    await researcher.say(
        "A single `UPDATE … WHERE available >= n` is safe at the *default* isolation level: "
        "the second writer waits, and then checks the condition again."
    )
    reports = "Customers have hit this too (#412)." if searched else "I did not search the tracker."
    return f"A conditional update needs no extra lock. {reports}"


async def advise(advisor: ScriptedThread) -> str:
    await advisor.think(8)
    return (
        "Fix it in the database, with one conditional decrement. An `asyncio.Lock` would pass "
        "the tests and still oversell across workers. Do not add retries to the test."
    )


async def write_fix(writer: ScriptedThread) -> bool:
    await writer.use("read", shop.RESERVE, file_path=shop.RESERVE_PATH)
    await writer.say("The test comes first: twenty buyers and **one** mug.")
    await writer.use("write", "Wrote 10 lines.", file_path=shop.TEST_PATH, content=shop.RACE_TEST)
    await writer.think(4)
    await writer.say("Now the fix. The check and the write become one statement.")
    fixed = await writer.ask(
        "edit",
        "Replaced 1 occurrence.",
        file_path=shop.RESERVE_PATH,
        old_string=shop.RACY,
        new_string=shop.ATOMIC,
    )
    await writer.use(
        "write", "Wrote 5 lines.", seconds=0.3, file_path=f"{shop.ROOT}/run.sh", content=shop.SCRIPT
    )
    await writer.ask(
        "bash",
        "61 passed in 9.87s" if fixed else shop.FLAKY_RUN,
        seconds=4,
        fails=not fixed,
        reason_code="indeterminate",
        command="bash run.sh",
    )
    return fixed


async def run_ci(writer: ScriptedThread, fixed: bool) -> str:
    await writer.say("A flaky test needs many runs, so I'll ask CI for two hundred.")
    verdict = await writer.call_program(
        "run_ci",
        "200 of 200 runs passed." if fixed else "0 of 200 runs passed: the new test fails.",
        seconds=25,
        job="checkout-tests",
        repeat=200,
    )
    await writer.say(f"CI {'could not run' if verdict.is_error else 'says'}: {verdict.text[:300]}")
    return verdict.text[:300]


async def audit(auditor: ScriptedThread, package: str) -> str:
    command, output = shop.AUDITS[package]
    await auditor.ask("bash", output, seconds=2, command=command)
    await auditor.use(
        "grep", "No matches.", pattern=r"await db\.\w+\.set\(", path=f"{shop.ROOT}/{package}"
    )
    await auditor.say(f"No read-then-write in `{package}`.")
    return package


async def cross_check(checker: ScriptedThread) -> str:
    await checker.ask("bash", "All checks passed!", command="ruff check .")
    await checker.say("The audits agree: only `checkout` had the pattern.")
    return "clean"
