"""Gathers what each invited investigator reads, and asks for its answer."""

from dataclasses import dataclass
from functools import partial

from openai import AsyncOpenAI

from grantry.api.call import Call
from grantry.api.city import City
from grantry.api.fields import seconds
from grantry.controller.deliberator import Question, Saver
from grantry.controller.world import World, now
from grantry.deliberation.invitation import Invitation
from grantry.deliberation.questions import Announcement
from grantry.lifecycle.calls import Invitee
from grantry.money.accounts import Account
from grantry.money.prices import price_list
from grantry.protocol.plans import Snapshot
from grantry.society.awards import Applicant
from grantry.society.decisions import Submission
from grantry.society.library import last_conference, readable
from grantry.store import calls, library


@dataclass
class Invitations:
    """Make one for a batch of questions: they share what they read."""

    world: World
    call: Call
    city: City
    account: Account  # the call's
    snapshot: Snapshot
    announcement: Announcement
    most: int  # that a proposal may cost
    terms: str  # how the call is decided, in our own words

    def question(self, applicant: Applicant, invitee: Invitee, name: str) -> Question:
        """Its answer is saved as the Proposal `name`."""
        world, spec = self.world, self.call.spec
        model = self.city.spec.models.investigator or world.settings.default_model
        every = self.city.spec.conferences.every
        published = last_conference(
            self.city.metadata.creation_timestamp or now(), seconds(every) if every else None, now()
        )

        async def ask(client: AsyncOpenAI) -> Saver:
            papers = await library.publications(world.db, self.account.city_id)
            answer = await Invitation(
                call=self.announcement,
                horizon=spec.horizon,
                prices=price_list(self.snapshot, world.settings),
                most=self.most,
                terms=self.terms,
                lab=applicant.lab,
                mandate=invitee.lab.spec.mandate,
                investigator=invitee.investigator,
                record=await library.past_answers(world.db, self.account.city_id, applicant),
                library=readable(papers, applicant.lab, published, spec.cites),
            ).put_to(client, model)
            submission = Submission(name, applicant, answer)
            return partial(calls.save_answer, world.db, self.account.id, submission, published=False)

        return Question(str(applicant), model, ask)
