"""The script against the product's own prompts, so that a change to either shows here first."""

from dataclasses import replace
from pathlib import Path
from statistics import mean

import pytest
import yaml

from grantry.api.lab import LabSpec
from grantry.api.proposal import Answer
from grantry.api.review import Review
from grantry.deliberation.invitation import Shelf
from grantry.deliberation.questions import Referral
from grantry.society.awards import Applicant
from hack.rehearsal.repertoire import OPEN_ENDED, TASKS
from tests.support.invitations import CALL, invitation, listing

EXAMPLES = Path(__file__).parents[3] / "examples"


def call_on(task):
    return replace(
        CALL, task=yaml.safe_load((EXAMPLES / task / "task.yaml").read_text())["spec"]["description"]
    )


async def answers_of(client, city_file, call):
    documents = yaml.safe_load_all((EXAMPLES / city_file).read_text())
    labs = [LabSpec.model_validate(each["spec"]) for each in documents if each["kind"] == "Lab"]
    return [
        await invitation(each.role, each.risk_tolerance, lab.mandate, each.name, call=call).put_to(
            client, "rehearsal"
        )
        for lab in labs
        for each in lab.investigators
    ]


async def scores(client, proposal, cost=1_000_000):
    referrals = [
        Referral(CALL, judge, proposal, cost, None, Applicant("home", "swift")) for judge in Review().judges
    ]
    return [(await referral.put_to(client, "rehearsal")).score for referral in referrals]


@pytest.mark.parametrize(
    ("city_file", "task", "proposals"),
    [("demo/city.yaml", "tiny-lm", 5), ("city.yaml", "digits", 2), ("city.yaml", None, 2)],
)
async def test_investigators_differ_and_one_declines(rehearsal, city_file, task, proposals):
    answers = await answers_of(rehearsal, city_file, call_on(task) if task else CALL)
    proposed = [answer for answer in answers if answer.decision == "Propose"]
    titles = {answer.title for answer in proposed}
    assert len(titles) == proposals == len(answers) - 1
    assert titles <= {idea.title for idea in TASKS.get(task, OPEN_ENDED).ideas}
    for proposal in proposed:
        given = await scores(rehearsal, proposal)
        assert len(set(given)) > 1
        assert mean(given) >= Review().minimum_score


async def test_mandate_and_risk_tolerance_change_the_answer(rehearsal):
    cases = [(0.3, "Learning-rate schedules."), (0.3, "Architecture."), (0, "Botany.")]
    answers = [
        await invitation("Follower", *case, call=call_on("tiny-lm")).put_to(rehearsal, "rehearsal")
        for case in cases
    ]
    assert [answer.decision for answer in answers] == ["Propose", "Propose", "Decline"]
    assert answers[0].title != answers[1].title


@pytest.mark.parametrize(("author", "verifies"), [("abroad", "paper-0"), ("home", None)])
async def test_a_skeptic_repeats_only_another_labs_paper(rehearsal, author, verifies):
    shelf = Shelf(related=[listing("paper-0", author, title=OPEN_ENDED.ideas[0].title)])
    assert (await invitation("Skeptic", shelf=shelf).put_to(rehearsal, "rehearsal")).verifies == verifies


async def test_no_gpu_is_asked_of_a_cluster_that_has_none(rehearsal):
    bold = invitation("Maverick", 0.8)
    without = replace(bold, prices=replace(bold.prices, gpu_hour=None))
    assert [(await each.put_to(rehearsal, "rehearsal")).limits.gpus for each in (bold, without)] == [1, 0]


async def test_scores_follow_the_text_and_the_cost(rehearsal):
    careful = await invitation("Follower").put_to(rehearsal, "rehearsal")
    vague = Answer(title="An idea", method="Try things.")
    usual, dear = await scores(rehearsal, careful), await scores(rehearsal, careful, cost=2_000_000_000)
    assert mean(await scores(rehearsal, vague)) < Review().minimum_score < mean(usual)
    assert dear[1] < usual[1]
    assert dear[0] == usual[0]
