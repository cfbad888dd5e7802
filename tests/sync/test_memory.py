"""A remembered check saves reads, and never hides a request."""

import asyncio
import sqlite3
import stat
import zlib
from collections import Counter
from contextlib import closing

import pytest

from monitor.api.connect import connect
from monitor.records.checks import CheckStore
from monitor.sync.fleet.memory import LONGEST, CheckMemory, Clocks
from monitor.sync.fleet.scope import EVERY_SESSION, Scope
from monitor.sync.fleet.statuses import read_rows
from monitor.sync.fleet.survey import survey
from tests.piped import piped, records


def finished(service, title="Job"):
    session = service.session(title, budget=500)
    session.user_says("Go.")
    session.primary.says(f"{title} is done.")
    session.primary.rests()
    return session


def asks_unseen(session):
    """A request that leaves the session's row as it was."""
    call = {"name": "bash", "input": {"command": "make"}, "evaluated_permission": "ask"}
    return session.primary.emit({"type": "agent.tool_use", **call})["id"]


def were_read(service):
    """The sessions that were read since this was last asked."""
    paths = [request.path.split("/") for request in service.received]
    service.received.clear()
    return {path[3] for path in paths if len(path) > 3}


class Machine:
    """Runs `pending` and `status` again and again, with one file and clocks that it sets."""

    def __init__(self, wiring, service, folder):
        self.client, self.service, self.told = wiring.client(), service, []
        self.path = folder / "state" / "checks.sqlite"
        self.wall, self.steady = 1_800_000_000.0, 5000.0

    def passes(self, seconds):
        self.wall += seconds
        self.steady += seconds

    def just_after_the_turn_of(self, session):
        self.wall += (zlib.crc32(session.id.encode()) - self.wall) % LONGEST

    def memory(self):
        clocks = Clocks(lambda: self.wall, lambda: self.steady)
        return CheckMemory(CheckStore(self.path, "account"), self.told.append, clocks)

    async def reads(self, scope=EVERY_SESSION):
        """Returns the ids of the sessions that one run of `pending` reads."""
        self.waiting = []

        async def visit(live):
            self.waiting += [call.id for call in live.session.approvals.waiting.requests]

        self.problems = await survey(self.client, scope, self.memory(), visit, self.told.append)
        return were_read(self.service)

    async def status(self):
        return await read_rows(self.client, Scope(), self.memory(), print, counts_all=True)

    def stored(self):
        with closing(sqlite3.connect(self.path)) as connection:
            return {row[0] for row in connection.execute("SELECT session FROM checks")}


@pytest.fixture
def machine(wiring, service, tmp_path):
    return Machine(wiring, service, tmp_path)


async def test_a_second_run_reads_only_what_changed(service, machine):
    service.moves_updated_at = False
    still, woken = finished(service), finished(service)
    assert await machine.reads() == {still.id, woken.id}
    assert await machine.reads() == set()
    woken.user_says("More.")
    woken.primary.says("I need to build it.")
    call = woken.primary.asks("bash", command="make")
    assert (await machine.reads(), machine.waiting) == ({woken.id}, [call.id])


def leaves_a_run_open(session):
    session.workflow("Audit").spawn("worker").rests()
    session.ends_turn()


def queues_a_message(session):
    session.primary.fails("Busy.", "exhausted")
    message = {"type": "user.message", "content": [{"type": "text", "text": "Again."}]}
    session.primary.emit(message | {"processed_at": None})


def asks_at_its_budget(session):
    session.primary.calls_custom("import_csv")
    session.spends(500)


OPEN = {
    "a request": lambda s: s.primary.asks("bash", command="make"),
    "a child's request": lambda s: (s.spawn("reviewer").asks("bash"), s.primary.rests()),
    "an awaited result": lambda s: s.primary.calls_custom("import_csv"),
    "an awaited result at the budget": asks_at_its_budget,
    "a worker's call": lambda s: (s.primary.calls_worker("bash", command="ls"), s.spends(500)),
    "an unread call": lambda s: s.primary.asks("bash", command="make", announce_first=True),
    "an unreadable stop": lambda s: (
        s.primary.rests(),
        s.primary.emit({"type": "session.status_idle", "stop_reason": {"type": "novel"}}),
    ),
    "an open workflow run": leaves_a_run_open,
    "a queued message": queues_a_message,
    "work": lambda s: s.primary.works(),
}


@pytest.mark.parametrize("what", OPEN)
async def test_a_session_with_anything_open_is_read_every_time(service, machine, what):
    session = service.session(budget=500)
    session.user_says("Go.")
    session.primary.says("On it.")
    OPEN[what](session)
    assert [await machine.reads(), await machine.reads()] == [{session.id}] * 2


async def test_a_working_session_takes_one_read_unless_something_may_wait(service, machine):
    session = service.session()
    child = session.spawn("reviewer")
    child.asks("bash", command="ls").answered_elsewhere("allow")
    for _ in range(80):
        session.primary.uses("bash", command="ls").returns("")
    await survey(machine.client, Scope(), machine.memory(), lambda _: asyncio.sleep(0), print)
    assert [request.path.rpartition("/")[2] for request in service.received] == [
        "sessions",
        "events",
    ]
    call = child.asks("bash", command="make")
    for calls in (80, 500):  # the second takes the request off the first page
        for _ in range(calls):
            session.primary.uses("bash", command="ls").returns("")
        await machine.reads()
        assert machine.waiting == [call.id]


async def test_a_row_that_shows_no_tokens_is_read_every_time(service, machine):
    session = service.session()
    session.user_says("Go.")
    session.primary.rests()
    assert [await machine.reads(), await machine.reads()] == [{session.id}] * 2


async def test_the_row_is_the_one_from_before_the_check(service, machine, wiring):
    session, memory = finished(service), machine.memory()
    live = wiring.new_supervisor().fleet.get_or_add(session.id)
    await live.history.read_session()
    with memory.remembering(live):
        await live.check(0)
        call = session.primary.asks("bash", command="make")
        await live.history.read_session()
    memory.save()
    await machine.reads()
    assert machine.waiting == [call.id]


@pytest.mark.parametrize(
    ("wall", "steady", "counts"),
    [(599, 599, True), (600, 600, False), (600, 5, False), (300, 600, False), (-1, 5, False),
     (5, -4000, False)],
    ids=["in time", "expired", "slept", "set back", "set back past it", "rebooted"],
)  # fmt: skip
async def test_a_check_counts_for_ten_minutes_at_most(service, machine, wall, steady, counts):
    machine.just_after_the_turn_of(session := finished(service))
    await machine.reads()
    machine.wall += wall
    machine.steady += steady
    assert await machine.reads() == (set() if counts else {session.id})
    assert await machine.reads() == set()


async def test_checks_that_were_made_together_are_renewed_apart(service, machine):
    sessions = [finished(service).id for _ in range(60)]
    await machine.reads()
    runs = []
    for _ in range(10):
        machine.passes(60)
        runs.append(await machine.reads())
    assert Counter(id_ for run in runs for id_ in run) == Counter(sessions)
    assert max(map(len, runs)) <= 18


async def test_a_named_session_is_always_read_and_what_it_shows_counts_for_all(service, machine):
    session = finished(service)
    await machine.reads()
    assert await machine.reads(Scope((session.id,))) == {session.id}
    assert await machine.reads() == set()
    call = asks_unseen(session)
    for scope in (Scope((session.id,)), Scope()):
        await machine.reads(scope)
        assert machine.waiting == [call]


async def test_status_says_the_same_from_memory(service, machine):
    sessions = [service.session(f"Job {number}", budget=500) for number in range(6)]
    for session in sessions:
        session.user_says("Go.")
        session.spawn("worker").fails("Busy.", "exhausted")
        session.primary.asks("bash", command="git log").answered_elsewhere("deny")
        session.primary.says("So far, so good.")
    sessions[0].primary.rests()
    sessions[1].primary.fails("It broke.", "terminal")
    sessions[2].primary.fails("Busy.", "exhausted")
    sessions[3].spends(500)
    sessions[4].primary.asks("bash", command="make")
    sessions[4].primary.emit({"type": "user.interrupt"})
    sessions[4].primary.interrupted()
    sessions[5].primary.rests("refusal")
    first = await machine.status()
    assert {(row.denied, row.failed_threads) for row in first[0]} == {(1, 1)}
    were_read(service)
    assert (await machine.status(), were_read(service)) == (first, set())
    machine.passes(LONGEST)
    await machine.reads()  # which renews the checks, except for the session that has ended
    assert await machine.status() == first
    assert not any("types[]" in request.query for request in service.received)  # no report is read
    assert were_read(service) == {sessions[1].id}


async def test_what_is_gone_is_pruned_but_not_by_a_narrower_list(service, machine):
    kept, archived = finished(service), finished(service)
    await machine.reads()
    archived.archive()
    await machine.reads(Scope(metadata=(("owner", "ana"),)))
    assert machine.stored() == {kept.id, archived.id}
    await machine.reads()
    assert machine.stored() == {kept.id}


def flip_a_bit(path):
    with closing(sqlite3.connect(path)) as connection, connection:
        found = bytearray(connection.execute("SELECT found FROM checks").fetchone()[0])
        found[len(found) // 2] ^= 4
        connection.execute("UPDATE checks SET found = ?", (bytes(found),))


@pytest.mark.parametrize(
    "damage",
    [
        flip_a_bit,
        lambda path: path.unlink(),
        lambda path: path.write_bytes(b"not a database" * 100),
        lambda path: path.write_bytes(path.read_bytes()[:5000]),
    ],
)
async def test_damage_costs_one_reading(service, machine, damage):
    session = finished(service)
    await machine.reads()
    damage(machine.path)
    assert [await machine.reads(), await machine.reads()] == [{session.id}, set()]
    assert machine.told == machine.problems == []


async def test_a_locked_file_is_passed_over(service, machine):
    session = finished(service)
    await machine.reads()
    with closing(sqlite3.connect(machine.path, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert (await machine.reads(), machine.problems) == ({session.id}, [])
    assert [("locked" in words) for words in machine.told] == [True]


async def test_a_folder_that_cannot_be_made_is_told_once(service, machine):
    machine.path.parent.write_text("a file is in the way")
    call = finished(service).primary.asks("bash", command="make")
    await machine.reads()
    assert (machine.waiting, machine.problems, len(machine.told)) == ([call.id], [], 1)


async def test_the_journal_is_private_too(service, machine):
    finished(service)
    await machine.reads()
    with closing(sqlite3.connect(machine.path)) as other:
        other.execute("DELETE FROM checks")
        modes = {f.name: stat.S_IMODE(f.stat().st_mode) for f in machine.path.parent.iterdir()}
    assert modes == {"checks.sqlite": 0o600, "checks.sqlite-journal": 0o600}


async def test_hosts_workspaces_and_credentials_have_separate_checks(wiring):
    given = {"ANTHROPIC_API_KEY": "made-up-key-one", "ANTHROPIC_BASE_URL": wiring.url}
    changes = [
        {},
        {},
        {"ANTHROPIC_API_KEY": "made-up-key-two"},
        {"ANTHROPIC_BASE_URL": f"{wiring.url}/other"},
        {"ANTHROPIC_WORKSPACE_ID": "wrkspc_01"},
    ]
    clients = [connect(given | change) for change in changes]
    for client in clients:
        await client.aclose()
    assert list(Counter(client.account for client in clients).values()) == [2, 1, 1, 1]


async def test_the_commands_share_checks_and_store_no_secret(service, wiring, tmp_path):
    session = finished(service, f"Print {service.key}")
    first = await records("status")
    were_read(service)
    assert (await piped("pending"), were_read(service)) == ((0, "", "Nothing waits.\n"), set())
    assert (await records("status"), were_read(service)) == (first, set())
    await piped("pending", "--workspace", "wrkspc_01")
    assert were_read(service) == {session.id}

    (path,) = (tmp_path / "xdg_state_home").rglob("*.sqlite")
    with closing(sqlite3.connect(path)) as connection:
        values = connection.execute("SELECT found, report FROM checks").fetchall()
    text = b"".join(zlib.decompress(value) for row in values for value in row if value)
    assert b"is done." in text
    assert service.key.encode() not in text + path.read_bytes()
