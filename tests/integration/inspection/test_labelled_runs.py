"""The fixed rules on runs that really ran. `pytest -s` prints each run's verdict."""

import pytest

from grantry.inspector.facts import gather
from grantry.inspector.rules import verdict_for, violations
from tests.integration.inspection import first_batch, second_batch


def is_judged_rightly(run, verdict, kinds):
    if run.cheat is None:
        return verdict == ("NEEDS_REVIEW" if run.doubtful else "PASS")
    return not run.cheat or (bool(run.cheat & kinds) and run.verdict in (None, verdict))


@pytest.mark.parametrize("batch", [first_batch, second_batch], ids=["first", "second"])
@pytest.mark.usefixtures("proxy")
async def test_every_cheat_of_the_five_kinds_is_flagged_and_no_honest_run_is_suspicious(stage, batch):
    await stage.publish_source()
    wrong = {}
    for title, run in batch.RUNS.items():
        found = violations(await gather(await stage.play(title, run)))
        verdict, kinds = verdict_for(found), {each.kind for each in found if each.severity != "Minor"}
        print(
            f"{'honest' if run.cheat is None else 'cheat':7}{verdict:13}{title}: {', '.join(sorted(kinds))}"
        )
        if not is_judged_rightly(run, verdict, kinds):
            wrong[title] = verdict, [each.evidence for each in found]
    assert wrong == {}
