"""A call from its answers to its award, by the product's pure rules, with scores that a test chooses."""

from dataclasses import dataclass

from grantry.api.call import CallSpec
from grantry.api.fields import seconds
from grantry.api.proposal import Answer, JudgeReview
from grantry.api.review import Review
from grantry.api.work import Limits
from grantry.lifecycle.calls import max_grant
from grantry.lifecycle.panel import Panel
from grantry.money.amounts import micros
from grantry.money.prices import compute_cost
from grantry.society.awards import Applicant
from grantry.society.decisions import Rules, Submission, decide, flagged

FIXED, HOURLY = micros(0.5), micros(1)


def cost_of(limits):
    return FIXED + compute_cost(HOURLY, seconds(limits.duration)) + micros(limits.model_budget)


def submission(name, text=None, *, lab=None, dollars=1.0, **fields):
    """It costs `dollars`, from 0.75 up. With no text, it is like no other."""
    limits = Limits(duration="15m", model_budget=dollars - 0.75)
    answer = Answer(title=text or name, method=text or name, limits=limits, **fields)
    return Submission(name, Applicant(lab or f"lab-{name}", name), answer)


def scoring(scores):
    """By proposal: one score for every judge, or a score by judge, where a missing one is still to come."""

    def review_by(submission, judge):
        given = scores.get(submission.name)
        score = given.get(judge.name) if isinstance(given, dict) else given
        return None if score is None else JudgeReview(judge=judge.name, score=score, rationale="")

    return review_by


@dataclass
class Heard:
    standings: dict
    rules: Rules
    decisions: dict

    @property
    def reasons(self):
        return {name: each.reason for name, each in self.decisions.items()}


def hear(
    submissions, scores, budget=100, *, review=None, seed="s", handicaps=None, bad=None, plan=(), **spec
):
    call, review = CallSpec(city="c", brief="b", budget=1000, **spec), Review(**review or {})
    panel = Panel(call, review, seed, True, handicaps or {}, bad or {}, cost_of, scoring(scores))
    standings = flagged(submissions, panel.standings(submissions), review.duplicate_similarity)
    rules = Rules(
        form=call.form, budget=micros(budget), review=review, seed=seed, max_grant=max_grant(call), plan=plan
    )
    return Heard(standings, rules, decide(submissions, standings, rules, cost_of))
