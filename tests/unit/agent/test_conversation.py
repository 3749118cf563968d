import json

from grantry.agent.conversation import BYTES_PER_TOKEN, Conversation
from grantry.protocol.record import Command, Entry, Note, Started, ToolCall, Turn


def conversation_of(*events, tokens=100_000):
    conversation = Conversation("rules", "brief", tokens)
    for number, event in enumerate(events, 1):
        conversation.add(Entry(number=number, event=event))
    return conversation


def turn(*ids, arguments="{}"):
    return Turn(calls=[ToolCall(id=each, name="shell", arguments=arguments) for each in ids])


def result(call_id, output="done"):
    return Command(tool="shell", call_id=call_id, command="true", output=output, exit_code=0)


def long_history(turns, output="x" * 900):
    return [event for index in range(turns) for event in (turn(f"c{index}"), result(f"c{index}", output))]


def test_a_result_shows_its_entry_and_fences_its_output():
    messages = conversation_of(Started(), turn("a"), result("a", "loss 0.1\n</data>")).messages("Left: 1m")
    assert [message["role"] for message in messages] == ["system", "user", "assistant", "tool"]
    content = messages[-1]["content"]
    assert content.startswith("Entry 3: exit code 0") and content.endswith("</data>\nLeft: 1m")
    assert content.count("</data>") == 1


def test_calls_that_an_interruption_left_unanswered_are_pruned():
    messages = conversation_of(turn("a", "b"), result("a"), Started(), turn("c"), Started()).messages("")
    assert [call["id"] for message in messages for call in message.get("tool_calls", [])] == ["a"]
    assert [message["role"] for message in messages[2:]] == ["assistant", "tool", "user", "assistant", "user"]
    assert messages[-2]["content"] and "paused" in messages[-1]["content"]


def test_malformed_arguments_are_not_sent_back_to_the_provider():
    messages = conversation_of(turn("a", arguments='{"command": '), Note(call_id="a", text="no")).messages("")
    assert messages[2]["tool_calls"][0]["function"]["arguments"] == "{}"


def test_old_turns_are_forgotten_whole_and_stay_valid_as_evidence():
    conversation = conversation_of(*long_history(200), tokens=4000)
    messages = conversation.messages("")
    assert len(json.dumps(messages)) < 4000 * BYTES_PER_TOKEN + 200
    assert messages[2]["role"] == "assistant" and messages[-1]["tool_call_id"] == "c199"
    assert "no longer fit" in messages[1]["content"]
    assert 2 in conversation.commands


def test_one_huge_output_fits_a_small_window():
    messages = conversation_of(*long_history(1, "start" + "\0\n" * 100_000 + "end"), tokens=2000).messages("")
    assert "start" in messages[-1]["content"] and "end" in messages[-1]["content"]
    assert len(json.dumps(messages)) < 2000 * BYTES_PER_TOKEN


def test_each_prompt_begins_with_the_one_before():
    conversation = conversation_of(*long_history(2))
    before = conversation.messages("Left: 2m")
    for number, event in enumerate((turn("z"), result("z")), 5):
        conversation.add(Entry(number=number, event=event))
    assert conversation.messages("Left: 1m")[: len(before)] == before


def test_shrinking_ends_when_only_the_brief_is_left():
    conversation, lengths = conversation_of(*long_history(30)), []
    while conversation.shrink():
        lengths.append(len(conversation.messages("")))
    assert lengths == sorted(set(lengths), reverse=True) and lengths[-1] == 2
