"""From bytes to keys, and from keys to what they run."""

import importlib
import pkgutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.ui import screens
from monitor.ui.input.decoder import Decoder
from monitor.ui.input.keys import THEME
from monitor.ui.screens.home import Home
from monitor.ui.screens.session.keys import SESSIONS
from monitor.ui.screens.session.main import Main
from monitor.ui.screens.session.wall import Wall
from monitor.ui.screens.view import View
from tests import key_tables
from tests.internals import keys_in, within

for found in pkgutil.walk_packages(screens.__path__, f"{screens.__name__}."):
    importlib.import_module(found.name)


def descendants(view):
    return {each for child in view.__subclasses__() for each in (child, *descendants(child))}


# A class that others only build on may leave a handler to them.
SCREENS = sorted((view for view in descendants(View) if not view.__subclasses__()), key=repr)


def declared(screen):
    return (*screen.KEYS, *((*screen.PALETTE_ONLY, THEME) if issubclass(screen, Home) else ()))


@pytest.mark.parametrize("screen", SCREENS, ids=lambda screen: screen.__name__)
def test_each_declared_key_has_a_handler_and_a_name_of_its_own(screen):
    keys = declared(screen)
    if screen not in (Main, Wall):  # these pass keys on, and so are tried below
        assert [key.action for key in keys if not hasattr(screen, f"do_{key.action}")] == []
    names = [name for key in keys for name in key.names.split()]
    assert len(names) == len(set(names))
    assert "ctrl+c" in names
    assert "ctrl+z" not in names


def test_the_page_of_keys_is_current_and_has_every_screen():
    assert key_tables.PAGE.read_text(encoding="utf-8") == key_tables.page()
    assert {screen.KEYS for screen in SCREENS} <= set(key_tables.SCREENS.values())


async def test_each_key_of_the_main_screen_and_its_search_runs(
    session, operator, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)  # for the exports
    session.primary.says("hello")
    await operator.attaches(session)
    main = operator.app.home
    await operator.presses("/")
    keys = {key.action: key for key in (*main.keys_now(), *declared(Main))}
    assert "next_match" in keys
    leaving = [keys.pop("sessions"), keys.pop("detach")]
    for key in [*keys.values(), *leaving]:
        with within(operator.app):
            operator.app.close_all_above(operator.app.home)
            main.perform(key)
        await operator.settles()
    await operator.until(lambda: operator.has_left)


async def test_each_key_of_the_wall_runs(session, operator, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    session.spawn("reviewer").says("hello")
    await operator.attaches(session)
    staying = [key for key in declared(Wall) if key.action not in ("sessions", "detach")]
    for key in [*staying, SESSIONS]:
        with within(operator.app):
            operator.app.close_all_above(operator.app.home)
        await operator.presses("w")
        await operator.is_on("Wall")
        with within(operator.app):
            operator.app.screen.perform(key)
        await operator.settles()
    await operator.is_on("Overview")


@pytest.mark.parametrize(
    ("sent", "keys"),
    [
        ("\x1b[57441;2u\x1b[57443;3u\x1b[57358u", []),
        ("\x1b[32;;35831:20808:36816:34892:27979:35797u", list("请先运行测试")),
        ("\x1b[13;2u\x1b[27;2;13~\x1b\r", ["shift+enter", "ctrl+j", "ctrl+j"]),
        ("\x1b[1103::122;5u\x1b[106::99;5u", ["ctrl+z", "ctrl+j"]),  # Russian, then Dvorak
        ("\x1b[121;1:3u\x1b[1;1:1A\x1b[B\x1b[1;2D", ["up", "down", "shift+left"]),
        ("\x1b[99999999999u\x1b[1;;55296uя", ["я"]),
    ],
)
def test_a_sequence_means_the_same_wherever_a_read_cuts_it(sent, keys):
    data = sent.encode()
    for cut in range(len(data)):
        decoder = Decoder()
        assert keys_in(decoder.feed(data[:cut]) + decoder.feed(data[cut:])) == keys


_PIECES = [b"\x1b[", b"\x1b", b";", b":", b"u", b"~", b"A", b"1", b"5", b"1089", b"9999999"]


@given(st.lists(st.sampled_from(_PIECES) | st.binary(min_size=1, max_size=2), max_size=12))
def test_the_keyboard_works_after_any_bytes(pieces):
    decoder = Decoder()
    text = decoder.feed(b"".join(pieces)) + decoder.feed(b"\x1b[B")
    assert keys_in(text)[-1] == "down"
