"""A --notify-command that misbehaves."""

from monitor.notify import command as notifier


async def test_a_program_that_cannot_start_is_reported(tmp_path):
    trouble = await notifier.notify([str(tmp_path / "gone")], {})
    assert trouble == "could not start (No such file or directory)"


async def test_a_program_that_hangs_is_stopped(monkeypatch):
    monkeypatch.setattr(notifier, "_PATIENCE", 0.1)
    assert await notifier.notify(["sleep", "600"], {}) == "was stopped after 0.1 s"
