"""Every use that the tests make of Textual's private API."""

from textual._xterm_parser import XTermParser
from textual.events import Key
from textual.geometry import Size


def within(app):
    """Textual finds the app through a context variable, which a test's own task lacks."""
    return app._context()


def rows_on_top(app):
    with within(app):
        return [strip.text for strip in app.screen._compositor.render_strips()]


def whole_screen(app):
    """Each row as strips, with what shows through a dialog's backdrop."""
    with within(app):
        return app.screen._compositor.render_update(True, app._background_screens).strips


def set_size(app, width, height):
    app._driver._size = Size(width, height)
    return app._driver._size


def keys_in(text):
    """As Textual's parser reads it."""
    return (
        [event.key for event in XTermParser().feed(text) if isinstance(event, Key)] if text else []
    )
