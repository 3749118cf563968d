import json

import orjson

from grantry.agent.builtin.conversation import BYTES_PER_TOKEN, Conversation
from grantry.protocol.record import Command, Entry, Handoff, Note, Reported, Started, ToolCall, Turn


def conversation_of(*events, tokens=100_000):
    conversation = Conversation("rules", "brief", [], tokens)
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


def test_a_handoff_replaces_the_history_and_all_earlier_notes():
    history = long_history(20)
    assert conversation_of(*history, tokens=4000).is_full
    conversation = conversation_of(
        *history, Handoff(notes="first"), *history, Handoff(notes="second"), tokens=4000
    )
    _, opening = conversation.messages("")
    assert "second" in opening["content"] and "first" not in opening["content"] and not conversation.is_full


def test_the_providers_count_decides_when_the_context_is_full():
    history = long_history(13)
    counted = conversation_of(*history).size // 4
    assert conversation_of(*history, turn("z"), tokens=4500).is_full
    assert not conversation_of(*history, Turn(prompt_tokens=counted), tokens=4500).is_full


def test_a_brief_that_fills_the_context_does_not_force_a_handoff_each_turn():
    conversation = Conversation("rules", "brief " * 5000, [], 4000)
    for number, event in enumerate(long_history(2), 1):
        conversation.add(Entry(number=number, event=event))
    assert not conversation.is_full


def test_news_that_comes_during_a_call_follows_its_answer_even_over_a_handoff():
    for answer in (turn(), Handoff(notes="notes")):
        conversation = conversation_of(*long_history(1))
        conversation.messages("")
        conversation.add(Entry(number=3, event=Note(text="It stalled.")))
        conversation.add(Entry(number=4, event=answer))
        assert "It stalled." in conversation.messages("")[-1]["content"]


def test_a_hundred_long_reports_do_not_flood_the_leads_context():
    conversation = conversation_of(*long_history(1), tokens=50_000)
    for number in range(3, 103):
        conversation.hear(Entry(number=number, event=Reported(member="ada", text="word " * 1600)))
    assert not conversation.is_full and "Entry 102" in conversation.messages("")[-1]["content"]


def test_the_size_is_never_less_than_the_prompts():
    conversation = conversation_of(
        *long_history(9, 'é"\n' * 99), Handoff(notes="notes"), *long_history(3), Note(text="news")
    )
    assert conversation.size + 100 >= len(orjson.dumps(conversation.messages("")))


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
