from monitor.ui.render.header import header
from tests.state.test_standing import read


def test_a_failed_session_that_the_service_calls_running_shows_its_cause(service):
    session = service.session(async_tools=True)
    session.user_says("Go.")
    session.primary.fails("Busy.", "exhausted")
    assert session.status == "running"
    row = header(read(session), [], 0, 80, is_demo=False).plain
    assert "retries exhausted" in row and "running" not in row
