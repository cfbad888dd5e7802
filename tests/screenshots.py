"""Redraws screenshots/ from the real app playing the demo: `python -m tests.screenshots`.

It needs the `dev` extra, Chromium on the PATH, and the Fira Code font.
"""

import asyncio
import html
import os
import shutil
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

from PIL import Image
from rich.cells import cell_len

from monitor.simulator.demo import demo
from monitor.ui.app import Options
from tests.internals import whole_screen
from tests.operator import Operator
from tests.wiring import CHECKING, Wiring

FOLDER = Path(__file__).parents[1] / "screenshots"
COLUMNS, ROWS = 112, 30
CELL = (9, 18)  # pixels
FRAME = 0.3  # seconds
PAGE = f"""<meta charset=utf-8><style>
body {{ margin: 0; font: 15px/{CELL[1]}px "Fira Code", "DejaVu Sans Mono", monospace }}
p {{ margin: 0; height: {CELL[1]}px; display: flex; white-space: pre }}
span {{ flex: none }}
</style>"""


def picture(app):
    """The terminal as HTML, with each character in its own cell as a terminal would put it."""
    rows = []
    for pieces in whole_screen(app):
        cells = []
        for text, style, _ in (segment for strip in pieces for segment in strip):
            css = style.get_html_style()
            for letter in text:
                width = cell_len(letter) * CELL[0]
                cells.append(f'<span style="{css};width:{width}px">{html.escape(letter)}</span>')
        rows.append(f"<p>{''.join(cells)}</p>")
    return "".join(rows)


def drawn(pictures, scale):
    width, height = COLUMNS * CELL[0], ROWS * CELL[1]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "page.html").write_text(PAGE + "".join(pictures), encoding="utf-8")
        flags = "headless disable-gpu disable-quic no-first-run disable-sync hide-scrollbars"
        flags += " disable-background-networking disable-component-update"
        flags += " no-sandbox" * (os.geteuid() == 0)
        flags += f" window-size={width},{height * (len(pictures) + 1)} screenshot=page.png"
        flags += f" force-device-scale-factor={scale} user-data-dir=profile"
        browser = shutil.which("chromium") or shutil.which("google-chrome") or "chromium"
        command = [browser, *(f"--{flag}" for flag in flags.split()), "page.html"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        page = Image.open(Path(folder, "page.png")).convert("RGB")
    width, height = width * scale, height * scale
    return [page.crop((0, n * height, width, (n + 1) * height)) for n in range(len(pictures))]


async def tour(operator, show, stills, frames):
    async def film():
        while True:
            frames.append(picture(operator.app))
            await asyncio.sleep(FRAME)

    async def slowly(*keys):
        for key in keys:
            await asyncio.sleep(1.3)
            await operator.presses(key)

    async def still(name):
        await operator.waits(1)
        stills[name] = picture(operator.app)

    session = show.service.sessions[show.session_id]
    await operator.sees("split this")  # the first frame stands alone where animations are off
    filming = asyncio.create_task(film())
    await operator.is_on("Queue")
    await operator.sees("1 of 3")
    await slowly("y", "y", "y", "]")
    await asyncio.sleep(5)
    filming.cancel()

    operator.app.options = Options(popup=False, is_demo=True)
    while not show.finished.is_set():
        await asyncio.sleep(0.2)
        requests = operator.inbox.requests
        if len(session.open_requests) > 8 and "review" not in stills:
            await asyncio.sleep(2)
            await still("main")
            await operator.presses("a", "*", "y")
            await still("review")
            await operator.presses("escape", "escape")
        elif requests and requests[0].use.tool == "edit" and "queue" not in stills:
            await operator.presses("a")
            await asyncio.sleep(1)
            await still("queue")
            await operator.presses("escape")
        elif requests and operator.desk.now() - requests[0].event.at > 3:
            operator.desk.answer(requests, "allow")
        elif results := operator.inbox.awaited_results:
            operator.desk.answer(results, "result", "Done.")
    operator.app.theme = "monitor-light"
    await operator.presses("T")
    await asyncio.sleep(2)
    await still("timeline")


async def main():
    stills, frames = {}, []
    with tempfile.TemporaryDirectory() as folder:
        async with demo() as show:
            os.environ.pop("NO_COLOR", None)
            os.environ.update(ANTHROPIC_BASE_URL=show.url, ANTHROPIC_API_KEY=show.key)
            os.environ.update(XDG_CONFIG_HOME=folder)
            operator = Operator(Wiring(show.url, show.key, Path(folder)))
            pacing = replace(CHECKING, busy_check=1, idle_check=1)
            await operator.opens(
                show.session_id, (COLUMNS, ROWS), Options(is_demo=True), pacing=pacing
            )
            await tour(operator, show, stills, frames)
            await operator.leaves()
    for name, image in zip(stills, drawn(list(stills.values()), scale=2), strict=True):
        image.quantize(256, dither=Image.Dither.NONE).save(FOLDER / f"{name}.png", optimize=True)
    film = [image for at in range(0, len(frames), 12) for image in drawn(frames[at : at + 12], 1)]
    film[0].save(
        FOLDER / "demo.gif", append_images=film[1:], save_all=True, duration=FRAME * 1000, loop=0
    )


if __name__ == "__main__":
    asyncio.run(main())
