"""How `policy check` words what the policy decided."""

from collections import Counter

from monitor.policy.effects.model import Loss
from monitor.policy.effects.requests import effects_of
from monitor.policy.effects.warnings import warnings_among
from monitor.policy.policy import Ruling
from monitor.policy.rules.rule import VERDICTS, Rule
from monitor.protocol.wire import Json
from monitor.state.calls import Call
from monitor.text import counted, one_line


def ruling_fields(call: Call, ruling: Ruling) -> Json:
    """Every field of a JSON line but `call`."""
    effects = [effect for step in effects_of(call.use) for effect in step.effects]
    return {
        "tool": call.use.tool,
        "decision": verdict(ruling),
        "rules": list(map(str, ruling.rules)),
        "reason": ruling.reason,
        "flags": warnings_among(effects),
        "effects": [effect.as_json() for effect in effects if not isinstance(effect, Loss)],
    }


def verdict(ruling: Ruling) -> str:
    return type(ruling).__name__.lower()


def why(ruling: Ruling) -> str:
    rules = ", ".join(map(_with_source, ruling.rules))
    return ": ".join(filter(None, (rules, ruling.reason)))


def _with_source(rule: Rule) -> str:
    project = f"project {rule.project.name}, " if rule.project else ""
    return f"{one_line(str(rule), 80)} ({project}{rule.source})"


def subject(call: Call) -> str:
    return one_line(call.description, 47)


def tally(verdicts: Counter[str]) -> str:
    counts = ", ".join(f"{verdicts[each]:,} {each}" for each in VERDICTS)
    return f"{counted(verdicts.total(), 'call')}: {counts}."
