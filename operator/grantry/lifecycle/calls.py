"""Who is invited to a call, and whose answers count."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import timedelta

from grantry.api.call import CallSpec
from grantry.api.lab import Investigator, Lab
from grantry.api.proposal import Answer, Proposal
from grantry.money.amounts import micros
from grantry.society.awards import Applicant
from grantry.society.decisions import Decision, Submission, equal_share

LEAST_OPEN = timedelta(seconds=2)  # labs that are applied together with a call arrive a moment apart


@dataclass(frozen=True)
class Invitee:
    lab: Lab
    investigator: Investigator


def invitees(call: CallSpec, labs: Iterable[Lab]) -> dict[Applicant, Invitee]:
    return {
        Applicant(lab.name, investigator.name): Invitee(lab, investigator)
        for lab in sorted(labs, key=lambda lab: lab.name)
        if (not call.labs or lab.name in call.labs)
        and (not call.lab_selector or call.lab_selector.matches(lab.metadata.labels))
        for investigator in lab.spec.investigators
        if not (investigator.external and call.form == "Planner")  # nobody can assign them anything
    }


def deliberation_budget(call: CallSpec) -> int:
    return micros(call.budget) // 5 if call.deliberation_budget is None else micros(call.deliberation_budget)


def max_grant(call: CallSpec) -> int | None:
    return None if call.max_grant is None else micros(call.max_grant)


def largest_grant(call: CallSpec, for_grants: int, invited: int) -> int:
    """What an investigator can count on being allowed, before anyone has answered."""
    return equal_share(for_grants, invited if call.form == "Swarm" else 1, max_grant(call))


def submission_of(proposal: Proposal) -> Submission:
    spec = proposal.spec
    answer = Answer.model_construct(**{field: getattr(spec, field) for field in Answer.model_fields})
    return Submission(proposal.name, Applicant(spec.lab, spec.investigator), answer)


def refusal(reason: str, message: str, *, final: bool, cost: int | None = None) -> Decision:
    """While the call is open, what is wrong can still be put right."""
    return Decision(phase="Rejected" if final else "Submitted", reason=reason, message=message, cost=cost)


NOT_OPEN = refusal("CallPending", "The call has not opened yet.", final=False)
TOO_LATE = refusal("TooLate", "The call had stopped taking answers.", final=True)


def admit(
    proposals: Iterable[Proposal],
    known: Mapping[str, Submission],
    invited: Mapping[Applicant, Invitee],
    *,
    closed: bool,
) -> tuple[dict[str, Submission], dict[str, Decision]]:
    """Sorts a call's Proposal objects into the answers that count, and the rest with the reason."""
    oldest_first = sorted(proposals, key=lambda each: (each.metadata.creation_timestamp, each.name))
    offered = [submission_of(proposal) for proposal in oldest_first]
    admitted = {
        each.name: known[each.name] if closed else each  # an answer counts as it stood at the close
        for each in offered
        if each.name in known and known[each.name].applicant == each.applicant
    }
    answered = {each.applicant: each.name for each in admitted.values()}
    refused = {}
    for each in offered:
        author = each.applicant
        if each.name in admitted:
            continue
        if author not in invited:
            message = f"The call has invited no investigator {author.investigator} of a Lab {author.lab}."
            refused[each.name] = refusal("NotInvited", message, final=closed)
        elif not invited[author].investigator.external:
            message = f"{author} is not marked external, so the operator writes its answers."
            refused[each.name] = refusal("NotExternal", message, final=closed)
        elif author in answered:
            message = f"{author} has already answered with {answered[author]}."
            refused[each.name] = refusal("AlreadyAnswered", message, final=closed)
        elif closed:
            refused[each.name] = TOO_LATE
        else:
            admitted[each.name], answered[author] = each, each.name
    return admitted, refused
