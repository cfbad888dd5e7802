"""Lines for a decision log, as an earlier run or another monitor would have written them."""

from itertools import count

from monitor.records.decisions import Decision

_IDS = count()


def decision(command="ls", **fields):
    usual = dict.fromkeys(("thread", "agent", "reason", "rule", "error"))
    usual |= {"time": "2026-01-02T03:04:05Z", "session": "sesn_old", "call": f"c{next(_IDS)}"}
    usual |= {"tool": "bash", "input": {"command": command}, "result": "allow", "taken": True}
    return Decision(**usual | {"by": "rule" if fields.get("rule") else "key"} | fields)
