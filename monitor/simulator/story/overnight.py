"""Sessions that stopped before the demo of many began. Each needs something from its reader."""

from collections.abc import Callable

from ..service.calls import Answer
from ..service.service import Service
from ..service.sessions import Session


def closing_question(service: Service) -> Session:
    session = service.session("Write the changelog", "Docs Writer")
    session.metadata = {"owner": "ana"}
    session.user_says("Write the changelog entry for 4.2.")
    session.primary.uses("read", file_path="CHANGELOG.md").returns("4.0\n- saved baskets\n")
    session.primary.says(
        "I have written the entry for **4.2**: gift cards, faster search, and the end of "
        "Python 3.9. The file has no entry for 4.1, though that release was tagged.\n\n"
        "Should 4.1 be listed too?"
    )
    session.spends(22)
    session.primary.rests()
    return session


def denied_calls(service: Service) -> Session:
    session = service.session("Rotate the staging keys", "Platform Engineer", budget=400)
    session.metadata = {"owner": "ben", "stage": "staging"}
    session.user_says("Rotate the API keys of the staging services.")
    rotator = session.spawn("rotator", "Make new keys, and restart what uses them.")
    for command in ("vault write -f transit/keys/shop/rotate", "kubectl rollout restart deploy"):
        call = rotator.asks("bash", command=command)
        call.take_answer(Answer(call.id, "deny", rotator.id, "Not during the release freeze."))
    rotator.reports("Both steps were denied, so nothing has changed.")
    rotator.rests()
    session.primary.says(
        "The keys were **not** rotated. Both steps were denied because of the release freeze:\n\n"
        "1. `vault write -f transit/keys/shop/rotate`\n2. `kubectl rollout restart deploy`\n\n"
        "The old keys expire on Friday."
    )
    session.spends(57)
    session.primary.rests()
    return session


def graded_with_a_failed_thread(service: Service) -> Session:
    session = service.session("Translate the help pages", "Localiser", budget=500)
    session.metadata = {"owner": "ana"}
    session.aims_for("Translate the help pages.", "Every page exists in French and German.")
    session.primary.works()
    french = session.spawn("french", "Translate help/ into French.")
    french.reports("All 14 pages are done.")
    french.rests()
    session.spawn("german", "Translate help/ into German.").fails("Overloaded.", "exhausted")
    session.primary.says("The German thread failed, so I did its part. All 28 pages are done.")
    session.starts_grading()
    session.ends_grading("satisfied", "Each of the 14 pages has both translations.")
    session.spends(310)
    session.primary.rests()
    return session


# With how many minutes ago each stopped, the earliest first.
STOPPED: list[tuple[int, Callable[[Service], Session]]] = [
    (80, graded_with_a_failed_thread),
    (55, denied_calls),
    (31, closing_question),
]
