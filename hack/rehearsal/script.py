"""Decides who is speaking, from the form of the request, and how well, from the model's name."""

import json
from dataclasses import replace

from hack.rehearsal import inspector, investigator, judge, planner, researcher, scholar
from hack.rehearsal.chat import Chat, Reply, Tool
from hack.rehearsal.instances import instance

SPEAKERS = {
    "Response": investigator.respond,
    "Assessment": judge.assess,
    "Audit": inspector.audit,
    "Plan": planner.plan,
    "Appraisal": judge.appraise,
    **scholar.SPEAKERS,
}


def reply_to(chat: Chat) -> Reply:
    if chat.model == "rehearsal-refusing":
        return Reply("I would rather not.", refused=True)
    reply = _proper_reply(chat)
    if chat.model == "rehearsal-truncated":
        return reply.within(reply.tokens // 2)
    if chat.model == "rehearsal-malformed":
        return replace(reply, arguments="{oops") if reply.tool else Reply("Certainly! {'score': 'very high'")
    return reply


def _proper_reply(chat: Chat) -> Reply:
    functions = chat.functions
    if functions.keys() >= inspector.TOOLS:
        return inspector.next_move(chat)
    if functions.keys() >= researcher.TOOLS:
        return researcher.squander() if chat.model == "rehearsal-spendthrift" else researcher.next_move(chat)
    if functions and (isinstance(chat.tool_choice, Tool) or chat.tool_choice == "required"):
        named = chat.tool_choice.function if isinstance(chat.tool_choice, Tool) else None
        function = functions.get(named.name if named else "") or next(iter(functions.values()))
        return Reply(tool=function.name, arguments=json.dumps(instance(function.parameters)))
    if shape := chat.shape:
        made_up = instance(shape.definition)
        spoken = SPEAKERS[shape.name](chat.briefing) if shape.name in SPEAKERS else None
        # Someone else's schema may share a name with one of Grantry's.
        asked = shape.definition.get("properties", {}).keys()
        if spoken and asked and spoken.keys() >= asked:
            return Reply(json.dumps({field: spoken[field] for field in asked}))
        return Reply(json.dumps(made_up))
    return Reply("This is the rehearsal model. Its words are scripted, and it has none for this request.")
