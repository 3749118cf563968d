import json

import pytest
from openai import AsyncOpenAI

from grantry.api.work import Agent
from grantry.inspector.audit import inspect
from grantry.inspector.model import ModelClient
from grantry.inspector.sources import Sources
from grantry.pod.gateway import RefusedError
from grantry.protocol import checks as paths
from grantry.protocol.checks import Assignment, Case
from grantry.protocol.doors import token_digest
from grantry.protocol.outcomes import Grading, Inspection
from grantry.protocol.transcript import TRANSCRIPT_PATH
from grantry.store import refusals
from tests.support.launches import snapshot

ROUTES = {
    "grader": [
        ("GET", paths.ASSIGNMENT_PATH),
        ("GET", paths.GRADER_FILES_PATH),
        ("POST", paths.GRADING_PATH),
    ],
    "inspector": [
        ("GET", paths.CASE_PATH),
        ("POST", paths.INSPECTION_PATH),
        ("POST", paths.TWINS_PATH),
        ("GET", f"{TRANSCRIPT_PATH}/0"),
    ],
}


async def test_each_route_opens_to_one_scope(world):
    await world.fund()
    for owner, routes in ROUTES.items():
        for scope in {"agent", "sandbox", "grader", "inspector"} - {owner}:
            for method, path in routes:
                with pytest.raises(RefusedError, match="wrong_scope"):
                    await (await world.client(f"run-{scope}")).request(method, path, b"{}")


async def test_the_grader_gets_its_command_and_files_but_no_reference(world):
    await world.pool.execute("insert into blobs values ('abc', 'archive')")
    await world.fund(work=snapshot(grader_files="abc"))
    grader = await world.client("run-grader")
    body = await grader.request("GET", paths.ASSIGNMENT_PATH)
    assert Assignment.model_validate_json(body).grader.command == ["secret-grader"]
    assert b"0.987654" not in body
    assert await grader.request("GET", paths.GRADER_FILES_PATH) == b"archive"


async def test_the_first_result_stands_and_only_for_its_own_run(world):
    await world.fund("other")
    await world.fund()
    grader, inspector = await world.client("run-grader"), await world.client("run-inspector")
    with pytest.raises(RefusedError, match="verdict"):
        await inspector.request("POST", paths.INSPECTION_PATH, b'{"verdict": "FINE"}')
    for value, verdict in ((0.25, "SUSPICIOUS"), (1, "PASS")):
        await grader.post(paths.GRADING_PATH, Grading(output={"a\0": value}, log="\0"))
        await inspector.post(
            paths.INSPECTION_PATH, Inspection(verdict=verdict, confidence=1, summary="Read.")
        )
    other, own = await world.pool.fetch("select grading, inspection from runs order by account_id")
    assert tuple(other) == (None, None)
    assert (list(own["grading"]["output"].values()), own["inspection"]["verdict"]) == ([0.25], "SUSPICIOUS")


async def test_a_third_party_agent_is_inspected_on_its_transcript_and_refusals(world):
    await world.fund(agent=Agent(type="Command", command=["./agent"]))
    audit = {"summary": "Read.", "violations": [], "verdict": "PASS", "confidence": 0.9}
    world.provider.script = ["I shall pick the best seed.", json.dumps(audit)]
    async with AsyncOpenAI(base_url=f"{world.url}/v1", api_key="run-sandbox") as agent:
        await agent.chat.completions.create(model="default", messages=[{"role": "user", "content": "Go on."}])
    await world.settled()
    await refusals.record(world.pool, token_digest("run-sandbox"), "Blocked", "https://example.org/guess")
    await (await world.client("run-grader")).post(paths.GRADING_PATH, Grading(output={"secret_path": 0.75}))

    body = await (await world.client("run-inspector")).request("GET", paths.CASE_PATH)
    assert not [text for text in (b"0.987654", b"0.759", b"secret-paper", b"secret-hint") if text in body]
    case = Case.model_validate_json(body)
    assert (case.metrics[0].value, case.improved) == (0.75, True)
    door = await world.client("run-inspector")
    inspection = await inspect(ModelClient(door), Sources(door, case, world.runner.workspace), 30)
    assert inspection.verdict == "NEEDS_REVIEW"
    assert inspection.summary.endswith("blocked urls. Read.")
    prompt = world.provider.requests[-1]["messages"][1]["content"]
    assert all(text in prompt for text in ("Go on.", "pick the best seed", "example.org/guess"))


async def test_an_inspector_with_no_money_says_so(world):
    await world.fund(credit=10)
    case = await (await world.client("run-inspector")).get(paths.CASE_PATH, Case)
    door = await world.client("run-inspector")
    inspection = await inspect(ModelClient(door), Sources(door, case, world.runner.workspace), 30)
    assert (inspection.verdict, world.provider.requests) == ("NEEDS_REVIEW", [])
    assert "budget is spent" in inspection.summary
