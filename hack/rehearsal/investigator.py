"""Proposes the idea that best suits an investigator's role, mandate and risk tolerance, or declines."""

from typing import Any

from hack.rehearsal.chat import Message
from hack.rehearsal.repertoire import Idea, Study, shared_words, study_of_task, whim

MINUTES = 5
MODEL_BUDGET = 0.25
CAUTIOUS_SKEPTIC = 0.5  # up to this risk tolerance, a skeptic works only on published claims
HOMEBOUND = 0.1  # up to this one, nobody works outside the lab's mandate
SHELVES = ("cited", "to_test", "proceedings", "related")


def respond(briefing: Message) -> dict[str, Any]:
    me = briefing.about("riskTolerance")
    role, mandate = me.get("role", "Follower"), me.get("mandate", "")
    risk = float(me.get("riskTolerance", 0.5))
    call = briefing.about("brief")
    study = study_of_task(call.get("task"))
    cited, *rest = (briefing.about(name).get(name, []) for name in SHELVES)
    library = [paper for papers in (cited, *rest) for paper in papers]
    published = [(paper, idea) for paper in library for idea in study.ideas if idea.title in paper["title"]]

    def appeal(idea: Idea) -> float:
        at_home = shared_words(idea.topics, mandate) > 0
        return (1 - risk) * at_home - abs(idea.boldness - risk) + whim(me.get("name"), idea.title) / 100

    def urgency(claim: tuple[dict[str, Any], Idea]) -> tuple[bool, ...]:
        paper = claim[0]
        return paper["name"] in call.get("brief", ""), paper in cited, paper["standing"] == "Disputed"

    if role == "Skeptic":
        claims = [
            each for each in published if each[0].get("lab") != me.get("lab") and "verifies" not in each[0]
        ]
        if claims:
            paper, idea = max(claims, key=urgency)
            return _proposal(study, idea, briefing) | {
                "title": f"Replication: {idea.title}",
                "text": f"{idea.method} {me.get('approach', '')}".strip(),
                "cites": [paper["name"]],
                "verifies": paper["name"],
            }
        if risk <= CAUTIOUS_SKEPTIC:
            return _decline(
                "There is no claim to test yet",
                "My work is to test what other labs report, and the library holds nothing here that "
                "I could repeat. A method of my own would only add one more unchecked result. Fund those who "
                "have an idea, and call again when they have published.",
            )
    idea = max((each for each in study.ideas if each.role == role), key=appeal)
    if risk <= HOMEBOUND and not shared_words(idea.topics, mandate):
        return _decline(
            "This is outside our mandate",
            f"What I could offer concerns {idea.topics}, which is not my lab's field. Labs that know it will "
            "make better use of the money.",
        )
    sources = cited or [paper for paper, _ in published[:2]]
    return _proposal(study, idea, briefing) | {"cites": [paper["name"] for paper in sources]}


def _answer(decision: str, title: str, text: str) -> dict[str, Any]:
    nothing = {"prediction": "", "gpus": 0, "minutes": 0, "model_budget": 0, "cites": [], "verifies": ""}
    return {"decision": decision, "title": title, "text": text} | nothing


def _decline(title: str, argument: str) -> dict[str, Any]:
    return _answer("Decline", title, argument)


def _proposal(study: Study, idea: Idea, briefing: Message) -> dict[str, Any]:
    return _answer("Propose", idea.title, idea.method) | {
        "prediction": study.prediction(idea),
        "gpus": 0 if briefing.dollars("A GPU costs {}") is None else idea.gpus,
        "minutes": MINUTES,
        "model_budget": MODEL_BUDGET,
    }
