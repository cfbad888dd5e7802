import pytest

from monitor.api.errors import ServiceError
from monitor.api.retry import Backoff, always, retry


def failure(*, retryable=True, retry_after=0.0):
    error = ServiceError("It failed.")
    error.retryable, error.retry_after = retryable, retry_after
    return error


class Attempts:
    def __init__(self, *outcomes):
        self.left, self.pauses, self.told = list(outcomes), [], []

    async def run(self, backoff, **options):
        async def attempt():
            if isinstance(outcome := self.left.pop(0), Exception):
                raise outcome
            return outcome

        async def sleep(pause):
            self.pauses.append(pause)

        return await retry(attempt, backoff, sleep=sleep, on_failure=self.told.append, **options)


async def test_pauses_double_up_to_sixty_times_the_first():
    attempts = Attempts(*[failure()] * 9, "done")
    assert await attempts.run(Backoff(1)) == "done"
    for pause, most in zip(attempts.pauses, [1, 2, 4, 8, 16, 32, 60, 60, 60], strict=True):
        assert most / 2 <= pause <= most


async def test_the_last_error_is_raised_and_only_those_before_it_are_told():
    errors = [failure() for _ in range(3)]
    attempts = Attempts(*errors, "never reached")
    with pytest.raises(ServiceError) as raised:
        await attempts.run(Backoff(1, retries=2))
    assert [*attempts.told, raised.value] == errors


async def test_the_caller_says_what_is_retried():
    with pytest.raises(ServiceError):
        await Attempts(failure(retryable=False), "done").run(Backoff(1))
    assert await Attempts(failure(retryable=False), "done").run(Backoff(1), when=always) == "done"


async def test_a_result_that_is_not_the_wanted_one_is_retried():
    assert await Attempts(0, 0, 7).run(Backoff(1), until=bool) == 7
    assert await Attempts(0, 0, 7).run(Backoff(1, retries=1), until=bool) == 0


async def test_retry_after_is_the_shortest_pause():
    attempts = Attempts(failure(retry_after=9), failure(retry_after=0.1), "done")
    await attempts.run(Backoff(1))
    assert attempts.pauses[0] == 9
    assert attempts.pauses[1] >= 1


@pytest.mark.parametrize(
    ("connects", "lasts", "starts_again"), [(True, 11, True), (True, 9, False), (False, 11, False)]
)
def test_only_a_steady_connection_starts_the_pauses_again(connects, lasts, starts_again):
    now = 0
    backoff = Backoff(1, steady=10, clock=lambda: now)
    for _ in range(3):
        backoff.next_pause()
    if connects:
        backoff.connected()
    now += lasts
    assert (backoff.next_pause() <= 1) == starts_again
