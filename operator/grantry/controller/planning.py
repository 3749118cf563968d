"""An open call of the form Planner: nobody is invited, and a planner writes the proposals."""

from functools import partial

from openai import AsyncOpenAI

from grantry.controller.deliberator import Question, Saver
from grantry.controller.hearing import ASK_AGAIN, Hearing
from grantry.controller.proposals import names_for
from grantry.controller.world import key_of, now
from grantry.deliberation.planner import ROUND, Commission
from grantry.lifecycle.calls import LEAST_OPEN, largest_grant
from grantry.lifecycle.conditions import Readiness
from grantry.money.prices import price_list
from grantry.society.awards import Applicant
from grantry.society.decisions import Submission
from grantry.store import calls, library

_PAPERS_SHOWN = 20
_TITLES_SHOWN = 200
_PLANNING = Readiness("Reconciling", "Planning", "The planner is assigning the work.")


def _round(hearing: Hearing, roster: list[Applicant], left: int) -> Question:
    world, spec, account, record = hearing.world, hearing.call.spec, hearing.account, hearing.record
    model = world.investigator_model(hearing.city)
    names = names_for(hearing.call, record, hearing.invited, roster)
    members = {str(each): each for each in roster}

    async def ask(client: AsyncOpenAI) -> Saver:
        public = library.Viewer(account.city_id)
        papers = await library.named(world.db, public, spec.cites)
        newest = await library.newest(world.db, public, _PAPERS_SHOWN)
        answers = await Commission(
            call=hearing.announcement,
            horizon=spec.horizon,
            prices=price_list(hearing.snapshot, world.settings),
            most=largest_grant(spec, left, len(roster)),
            left=left,
            roster={name: hearing.invited[each] for name, each in members.items()},
            assigned=[each.answer.title for each in hearing.submissions.values()][:_TITLES_SHOWN],
            library=papers + [each for each in newest if each.name not in spec.cites],
        ).put_to(client, model)
        assigned = [Submission(names[members[who]], members[who], answer) for who, answer in answers.items()]
        return partial(calls.save_plan, world.db, account.id, len(record.plan), assigned)

    return Question(f"plan/{len(record.plan)}", model, ask)


async def take_plan(hearing: Hearing) -> Readiness | None:
    """None once the planner has run out of ideas, money or people."""
    world, account, record = hearing.world, hearing.account, hearing.record
    if now() < (begins := account.opened_at + LEAST_OPEN):
        world.wake_at(key_of(hearing.call), begins)
        return _PLANNING
    drawn = sorted(hearing.invited, key=lambda each: each.ticket(f"{record.seed}/roster"))
    busy = {each.applicant for each in record.submissions.values()}
    roster = [each for each in drawn[len(record.plan) * ROUND :] if each not in busy][:ROUND]
    asked_for = (each.cost or 0 for each in hearing.standings.values() if each.reason == "Submitted")
    left = account.limit - account.spent - sum(asked_for)
    if not roster or not all(record.plan) or left <= price_list(hearing.snapshot, world.settings).fixed:
        await calls.stop_taking_answers(world.db, account.id, list(hearing.invited))
        return None
    question = _round(hearing, roster, left)
    if problem := hearing.bad_answer(question.id):
        return Readiness("Stalled", "BadAnswer", f"The planner: {problem}. {ASK_AGAIN}.")
    await hearing.put([question])
    return _PLANNING
