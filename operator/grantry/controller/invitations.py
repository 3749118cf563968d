"""Gathers what each invited investigator reads, and asks for its answer."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from openai import AsyncOpenAI

from grantry.api.call import Call
from grantry.api.city import City
from grantry.api.lab import Lab
from grantry.controller.deliberator import Question, Saver
from grantry.controller.literature import Librarian
from grantry.controller.once import Once
from grantry.controller.world import World
from grantry.deliberation.invitation import Invitation, Shelf
from grantry.deliberation.questions import Announcement
from grantry.lifecycle.calls import Invitee
from grantry.money.accounts import Account
from grantry.money.prices import price_list
from grantry.protocol.library import MAX_RESULTS, Listing
from grantry.protocol.memory import Memory, Page
from grantry.protocol.plans import Snapshot
from grantry.society.awards import Applicant
from grantry.society.decisions import Submission
from grantry.society.memory import ENTRIES_SHOWN, PAPERS_A_LIST, worth_testing
from grantry.store import calls, conferences, library, memory
from grantry.store.library import Viewer


@dataclass
class Invitations:
    """Make one for a batch of questions: what a lab reads is fetched once for all its investigators."""

    world: World
    call: Call
    city: City
    account: Account  # the call's
    snapshot: Snapshot
    announcement: Announcement
    most: int  # that a proposal may cost
    _once: Once = field(default_factory=Once)

    async def _common_reading(self) -> tuple[list[Listing], list[Listing]]:
        """What the call cites, and the newest published papers."""
        db, everyone = self.world.db, Viewer(self.account.city_id)
        async with self.world.deliberator.reading():
            cited = await library.named(db, everyone, self.call.spec.cites)
            return cited, await library.newest(db, everyone, MAX_RESULTS)

    async def _lab_shelf(self, lab: Lab) -> Shelf:
        db, city_id = self.world.db, self.account.city_id
        viewer = Viewer(city_id, lab.name)
        cited, published = await self._once("common", self._common_reading)
        async with self.world.deliberator.reading():
            if not (newest := await library.newest(db, viewer, PAPERS_A_LIST)):
                return Shelf()
            on_the_call = await library.search(db, viewer, self.call.spec.brief, PAPERS_A_LIST)
            on_the_mandate = await library.search(db, viewer, lab.spec.mandate, PAPERS_A_LIST)
            nearest = await conferences.nearest(db, city_id, lab.name, lab.spec.mandate, PAPERS_A_LIST)
            proceedings = await conferences.presented(db, city_id, nearest)
        to_test = worth_testing([*on_the_call, *on_the_mandate, *published], lab.name)
        return Shelf(cited, to_test, proceedings, [*on_the_call, *on_the_mandate, *newest])

    async def _reading(self, applicant: Applicant, invitee: Invitee) -> tuple[Memory, Shelf]:
        db, city_id = self.world.db, self.account.city_id
        shelf = await self._once(("shelf", applicant.lab), partial(self._lab_shelf, invitee.lab))
        async with self.world.deliberator.reading():
            recalled = await memory.recall(db, city_id, applicant, Page(limit=ENTRIES_SHOWN))
            # It may cite only what it is shown, and will want to cite what it has written or read.
            names = [name for entry in recalled.record for name in entry.papers][:ENTRIES_SHOWN]
            remembered = await library.named(db, Viewer(city_id, applicant.lab), names) if names else []
        to_test = shelf.to_test if invitee.investigator.role == "Skeptic" else []
        return recalled, replace(shelf, to_test=to_test, related=shelf.related + remembered)

    @cached_property
    def _librarian(self) -> Librarian:
        return Librarian(self.world, self.account.id, self.announcement, self.snapshot)

    def question(self, applicant: Applicant, invitee: Invitee, name: str, terms: str) -> Question:
        """Its answer is saved as the Proposal `name`."""
        world = self.world
        model = world.investigator_model(self.city)

        async def ask(client: AsyncOpenAI) -> Saver:
            search = partial(self._librarian.look_up, client, model, invitee.lab)
            wanted = self.city.spec.memory.literature
            literature = await self._once(("literature", applicant.lab), search) if wanted else []
            recalled, shelf = await self._reading(applicant, invitee)
            answer = await Invitation(
                call=self.announcement,
                horizon=self.call.spec.horizon,
                prices=price_list(self.snapshot, world.settings),
                most=self.most,
                terms=terms,
                who=invitee,
                memory=recalled,
                shelf=shelf,
                literature=literature,
            ).put_to(client, model)
            submission = Submission(name, applicant, answer)
            return partial(calls.save_answer, world.db, self.account.id, submission, published=False)

        return Question(str(applicant), model, ask)
