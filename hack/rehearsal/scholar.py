"""An investigator between calls. It repeats what it is shown, so that whatever reaches it can be traced."""

import re
from typing import Any

from hack.rehearsal.chat import Message

LINES_KEPT = 12
LINE_LENGTH = 400


def revise(briefing: Message) -> dict[str, Any]:
    old = briefing.about("knowledge").get("knowledge", "").splitlines()
    new = [
        f"{each['date']} {each['kind']}, {each['subject']}: "
        + " ".join(filter(None, (each.get("title") or each.get("text"), each.get("outcome"))))
        for each in briefing.about("news").get("news", [])
    ]
    return {"knowledge": "\n".join(line[:LINE_LENGTH] for line in [*new, *old][:LINES_KEPT])}


def present(briefing: Message) -> dict[str, Any]:
    paper = briefing.about("abstract")
    return {
        "talk": f"Our result is {paper.get('outcome', 'here').lower()}. {paper.get('abstract', '')[:1000]}"
    }


def take_notes(briefing: Message) -> dict[str, Any]:
    plan = "test" if briefing.about("riskTolerance").get("role") == "Skeptic" else "build on"
    remarks = [
        f"{paper['name']} ({paper['title'][:60]}) is {paper['standing']}: {plan} it."
        for paper in briefing.about("papers").get("papers", [])
    ]
    return {"notes": " ".join(remarks)[:1500]}


def search(briefing: Message) -> dict[str, Any]:
    texts = briefing.about("brief").get("brief", ""), briefing.about("mandate").get("mandate", "")
    words = [word for text in texts for word in re.findall(r"\w{4,}", text.lower())[:4]]
    return {"query": " ".join(words) or "research"}


SPEAKERS = {
    "KnowledgeBase": revise,
    "Talk": present,
    "ConferenceNotes": take_notes,
    "LiteratureQuery": search,
}
