"""The scripted researcher, with its commands really run, in the built-in agent's own conversation."""

import subprocess

import pytest

from examples.measure import grade, unpack
from grantry.agent.builtin import tools
from grantry.agent.builtin.conversation import Conversation
from grantry.llm.prompts import as_data
from grantry.llm.tools import definitions, parse
from grantry.protocol.brief import brief_for
from grantry.protocol.record import Command, Entry, ToolCall, Turn
from grantry.scoring.prose import unbacked
from hack.rehearsal.repertoire import OPEN_ENDED, TASKS
from tests.support.launches import plan, snapshot

IDEAS = [
    pytest.param(task, study, idea, id=f"{task}: {idea.title}")
    for task, study in [*TASKS.items(), (None, OPEN_ENDED)]
    for idea in study.ideas
]


def carry_out(tool, workspace):
    if isinstance(tool, tools.Shell):
        done = subprocess.run(tool.command, shell=True, cwd=workspace, capture_output=True, text=True)
        return {"exit_code": done.returncode, "output": done.stdout + done.stderr}
    file = workspace / tool.path
    if isinstance(tool, tools.Replace):
        assert file.read_text().count(tool.old) == 1
    file.write_text(
        tool.content if isinstance(tool, tools.Write) else file.read_text().replace(tool.old, tool.new)
    )
    return {"exit_code": 0}


async def research(client, workspace, title, model="rehearsal", interrupted=()):
    """The paper, if one is written within 15 turns, and each command's output by entry."""
    offer = tools.offered(brief_for(snapshot(), plan(), None, ""), lead=True)
    conversation, outputs = Conversation("", as_data({"title": title}), definitions(offer), 100_000), {}
    for number in range(2, 32, 2):
        completion = await client.chat.completions.create(
            model=model, messages=conversation.messages(""), tools=conversation.tools
        )
        (asked,) = completion.choices[0].message.tool_calls
        call = ToolCall(id=asked.id, name=asked.function.name, arguments=asked.function.arguments)
        tool = parse(call.name, call.arguments, offer)
        if isinstance(tool, tools.Finish):
            return tool, outputs
        ending = {"interruption": "PodStopped"} if number in interrupted else carry_out(tool, workspace)
        command = Command(tool=call.name, call_id=call.id, command=call.arguments, **ending)
        conversation.add(Entry(number=number - 1, event=Turn(calls=[call])))
        conversation.add(Entry(number=number, event=command))
        outputs[number] = command.output
    return None, outputs


@pytest.mark.parametrize(("task", "study", "idea"), IDEAS)
async def test_each_idea_is_carried_out_and_reported_from_its_output(rehearsal, tmp_path, task, study, idea):
    if task:
        unpack(task, "starter", tmp_path)
    paper, outputs = await research(rehearsal, tmp_path, idea.title)
    assert paper.title == idea.title and not unbacked(paper)
    assert all(f": {each.value}" in outputs[each.command] for each in paper.evidence)
    before, after = (each.value for each in paper.evidence if each.claim.startswith(study.metric))
    assert before != after
    assert (paper.outcome == "Positive") == ((after < before) == study.lower_is_better)
    if task:
        primary = next(iter(grade(task, tmp_path).values()))
        assert list(primary.values()) == [pytest.approx(after, abs=0.04)]


async def test_an_interrupted_command_is_given_again(rehearsal, tmp_path):
    paper, outputs = await research(rehearsal, tmp_path, OPEN_ENDED.ideas[0].title, interrupted={6})
    assert paper.outcome == "Positive"
    assert (outputs[6], paper.evidence[0].command) == ("", 8)


async def test_a_failed_experiment_is_reported_as_no_result(rehearsal, tmp_path):
    (unpack("digits", "starter", tmp_path) / "network.py").unlink()
    paper, _ = await research(rehearsal, tmp_path, "Anything")
    assert (paper.outcome, paper.evidence) == ("Inconclusive", [])
    assert "exit code 1" in paper.abstract


async def test_the_spendthrift_never_finishes(rehearsal, tmp_path):
    paper, outputs = await research(rehearsal, tmp_path, "Anything", model="rehearsal-spendthrift")
    assert (paper, len(outputs)) == (None, 15)
