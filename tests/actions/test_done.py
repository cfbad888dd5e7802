"""Done marks, and the file that monitors share."""

import random
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from monitor.actions.done import stop_of
from monitor.api.pace import Priority
from monitor.records.database import DatabaseError, Replaced
from monitor.records.marks import Marks, exchange, marks_database
from tests.wiring import until


@pytest.fixture
def launch(wiring, session):
    session.user_says("Do it.")
    session.primary.rests()

    async def launch(**fleet):
        supervisor = wiring.new_supervisor(many=True, **fleet)
        live = supervisor.fleet.get_or_add(session.id)
        await live.check(Priority.VIEW)
        supervisor.fleet.tasks.start(supervisor.done.keep_fresh())
        return supervisor.done, live

    return launch


async def test_monitors_share_marks_and_their_undoing(launch, wiring):
    (one, here), (other, there) = await launch(), await launch()
    one.mark({here: stop_of(here.session)})
    await until(lambda: other.is_done(there))
    other.undo([there])
    await until(lambda: not one.is_done(here))
    assert wiring.supervisor.database.path.stat().st_mode & 0o777 == 0o600


async def test_activity_undoes_a_mark_though_the_services_clock_went_back(
    launch, session, calendar
):
    done, live = await launch()
    done.mark({live: stop_of(live.session)})
    assert await done.save() is None
    later, same = await launch()
    await until(lambda: later.is_done(same))
    calendar.skipped = -3600
    session.user_says("Again.")
    session.primary.rests()
    changed = (await launch())[1]
    assert not later.is_done(changed)


async def test_a_session_that_cannot_be_read_is_not_done(launch):
    done, live = await launch()
    done.mark({live: stop_of(live.session)})
    assert done.is_done(live)
    live.history.troubles["the requests"] = "Down."
    assert not done.is_done(live)


async def test_marks_last_the_run_if_the_folder_cannot_be_written(launch, wiring):
    wiring.log.path.parent.write_text("a file in its place")
    done, live = await launch()
    done.mark({live: stop_of(live.session)})
    assert "Done marks are not saved" in await done.save()
    assert done.is_done(live)
    assert len(wiring.told) == 1


async def test_a_running_monitor_restores_its_marks_to_a_ruined_file(launch, wiring, session):
    done, live = await launch()
    done.mark({live: stop_of(live.session)})
    await done.save()
    database = wiring.supervisor.database
    database.path.write_bytes(b"rubbish" * 1000)
    await until(lambda: wiring.told)
    assert "was damaged" in wiring.told[0]
    assert await done.save() is None
    assert session.id in exchange(database, [], None, Marks()).by_session


def test_damage_to_another_table_keeps_the_marks(tmp_path):
    database = marks_database(tmp_path / "state.sqlite")
    before = exchange(database, [{"sesn_1": "stop"}], 5.0, Marks())
    size = database.path.stat().st_size
    with closing(sqlite3.connect(database.path)) as connection:
        connection.executescript("CREATE TABLE other (x); INSERT INTO other VALUES (1);")
    with database.path.open("r+b") as file:
        file.seek(size)
        file.write(b"\xff" * 100)
    with pytest.raises(Replaced, match="were kept"), database.transaction(writes=False) as reader:
        reader.execute("SELECT * FROM other").fetchall()
    assert exchange(database, [], None, Marks()) == before


def test_writers_at_once_lose_nothing(tmp_path):
    database = marks_database(tmp_path / "state.sqlite")
    with ThreadPoolExecutor(4) as pool:
        [*pool.map(lambda n: exchange(database, [{f"s{n}": "stop"}], n, Marks()), range(24))]
    marks = exchange(database, [], None, Marks()).by_session
    assert sorted(mark.turn for mark in marks.values()) == [*range(1, 25)]


def test_any_damage_gives_marks_or_an_error_that_names_the_file(tmp_path):
    database = marks_database(tmp_path / "state.sqlite")
    exchange(database, [{f"sesn_{n}": "stop" for n in range(5)}], 5.0, Marks())
    whole, chance = database.path.read_bytes(), random.Random(1)
    used = [place for place, byte in enumerate(whole) if byte]
    for place in chance.sample(used, 100):
        database.path.write_bytes(whole[:place] + chance.randbytes(1) + whole[place + 1 :])
        try:
            marks = exchange(database, [], None, Marks())
        except DatabaseError as error:
            assert "state.sqlite" in str(error)
        else:
            assert all(isinstance(mark.turn, int) for mark in marks.by_session.values())
