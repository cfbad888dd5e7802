"""Redraws screenshots/ from the real app playing the demo: `python -m tests.screenshots`.

It needs the `dev` extra, Chromium on the PATH, and the Fira Code font.
"""

import asyncio
import html
import os
import shutil
import subprocess
import tempfile
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from PIL import Image
from rich.cells import cell_len

from monitor.simulator.demo import demo
from monitor.sync.pacing import USUAL
from monitor.ui.app import Options
from tests.internals import whole_screen
from tests.operator import Operator
from tests.wiring import Wiring

FOLDER = Path(__file__).parents[1] / "screenshots"
COLUMNS, ROWS = 104, 26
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


class Shoot:
    """The demo on screen, and the pictures taken of it so far."""

    def __init__(self, operator, show, stills):
        self.operator, self.show, self.stills = operator, show, stills

    async def still(self, name, *keys):
        """Of what the keys lead to. Then back to where it was."""
        await self.operator.presses(*keys)
        await asyncio.sleep(1)
        await self.operator.settles()
        self.stills[name] = picture(self.operator.app)
        while self.operator.view not in ("Main", "Overview"):
            await self.operator.presses("escape")

    async def film(self):
        """The first requests, as they arrive and are answered."""
        operator, frames = self.operator, []

        async def roll():
            while True:
                frames.append(picture(operator.app))
                await asyncio.sleep(FRAME)

        await operator.sees("split this")  # the first frame stands alone where animations are off
        rolling = asyncio.create_task(roll())
        await operator.sees("Approvals · 1 of 2")
        for key in "yy]":
            await asyncio.sleep(1.5)
            await operator.presses(key)
        await asyncio.sleep(4)
        rolling.cancel()
        operator.app.options = replace(operator.app.options, popup=False)
        return frames

    async def the_job(self):
        inbox = self.operator.inbox
        await self.still("wall", "w")
        while not self.show.finished.is_set():
            await asyncio.sleep(0.2)
            inbox.answer(inbox.awaited_results, "result", "200 of 200 runs passed.")
            if not (requests := inbox.requests):
                continue
            asked = str(requests[0].call.use.input)
            if len(requests) > 3:
                await asyncio.sleep(2)
                await self.still("main")
                await self.still("review", "a", "*", "y")
            elif "run.sh" in asked:
                await self.still("queue", "a")
            elif "git commit" in asked:
                await self.still("policy", "a")
            elif len(self.show.service.sessions[self.show.session_id].threads) > 6:
                await asyncio.sleep(2)  # the auditors ask one after another
                if len(inbox.requests) > 3:
                    continue
            inbox.answer(inbox.requests, "allow")
        await self.still("files", "F")
        self.operator.app.theme = "monitor-light"
        await self.still("timeline", "T")


@asynccontextmanager
async def shooting(stills, *, many):
    with tempfile.TemporaryDirectory() as folder:
        async with demo(many=many) as show:
            os.environ.pop("NO_COLOR", None)
            os.environ.update(ANTHROPIC_BASE_URL=show.url, ANTHROPIC_API_KEY=show.key)
            os.environ.update(XDG_CONFIG_HOME=folder)
            policy = Path(folder, "policy.toml")
            policy.write_text(show.policy, encoding="utf-8")
            operator = Operator(wiring := Wiring(show.url, show.key, Path(folder)))
            start = operator.watches if many else partial(operator.opens, show.session_id)
            options = Options(popup=not many, is_demo=True)
            await start(size=(COLUMNS, ROWS), options=options, policy=policy, pacing=USUAL)
            yield Shoot(operator, show, stills)
            await operator.leaves()
            await wiring.close()


async def main():
    stills = {}
    async with shooting(stills, many=False) as shoot:
        frames = await shoot.film()
        await shoot.the_job()
    async with shooting(stills, many=True) as shoot:
        await asyncio.sleep(32)  # until one session has failed, and one has come late
        await shoot.still("overview")
    for name, image in zip(stills, drawn(list(stills.values()), scale=2), strict=True):
        image.quantize(256, dither=Image.Dither.NONE).save(FOLDER / f"{name}.png", optimize=True)
    film = [image for at in range(0, len(frames), 12) for image in drawn(frames[at : at + 12], 1)]
    film[0].save(
        FOLDER / "demo.gif", append_images=film[1:], save_all=True, duration=FRAME * 1000, loop=0
    )


if __name__ == "__main__":
    asyncio.run(main())
