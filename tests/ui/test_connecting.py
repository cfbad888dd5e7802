"""What the screen says about the connection's settings."""


async def test_a_setting_that_is_ignored_is_named_on_screen(session, operator):
    await operator.attaches(session, warning="ANTHROPIC_BASE_URL is ignored.")
    await operator.sees("ANTHROPIC_BASE_URL is ignored.")
