"""An outcome that a session works towards, and the grader's verdicts on it."""

from .feeds import Feed
from .usage import request_usage
from .wire import Json


class Outcome:
    def __init__(self, feed: Feed, id: str, description: str) -> None:
        self._feed = feed
        self._id = id
        self._description = description
        self._verdicts: list[Json] = []
        self._start: Json | None = None

    def announce(self, rubric: str) -> Json:
        return self._feed.post(
            "user.define_outcome",
            outcome_id=self._id,
            description=self._description,
            rubric={"type": "text", "content": rubric},
            max_iterations=3,
        )

    def begin_grading(self) -> None:
        self._start = self._feed.post("span.outcome_evaluation_start", **self._attempt)

    def end_grading(self, result: str, explanation: str) -> None:
        assert self._start, "no grading has begun"
        verdict = self._feed.post(
            "span.outcome_evaluation_end",
            outcome_evaluation_start_id=self._start["id"],
            result=result,
            explanation=explanation,
            usage=request_usage(explanation),
            **self._attempt,
        )
        self._verdicts.append(verdict)
        self._start = None

    @property
    def _attempt(self) -> Json:
        return {"outcome_id": self._id, "iteration": len(self._verdicts)}

    def as_json(self) -> Json:
        verdict = self._verdicts[-1] if self._verdicts else {}
        return {
            "type": "outcome_evaluation",
            "outcome_id": self._id,
            "description": self._description,
            "iteration": verdict.get("iteration", 0),
            "result": "evaluating" if self._start else verdict.get("result", "pending"),
            "explanation": verdict.get("explanation"),
            "completed_at": verdict.get("processed_at"),
        }
