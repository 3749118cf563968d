"""Hands out the repertoire's ideas, each once and the most promising first."""

from typing import Any

from hack.rehearsal.chat import Message
from hack.rehearsal.investigator import MINUTES, MODEL_BUDGET
from hack.rehearsal.repertoire import study_of_task


def plan(briefing: Message) -> dict[str, Any]:
    study = study_of_task(briefing.about("brief").get("task"))
    done = briefing.about("assigned").get("assigned", [])
    ideas = sorted((each for each in study.ideas if each.title not in done), key=lambda each: -each.gain)
    roster = [each["investigator"] for each in briefing.data if isinstance(each, dict) and "mandate" in each]
    alike = {"decision": "Propose", "minutes": MINUTES, "model_budget": MODEL_BUDGET, "gpus": 0}
    assignments = [
        {"investigator": who, "title": idea.title, "text": idea.method, "prediction": study.prediction(idea)}
        for who, idea in zip(roster, ideas, strict=False)
    ]
    return {"assignments": [each | alike | {"cites": [], "verifies": ""} for each in assignments]}
