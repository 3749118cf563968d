"""Turns a question's record into the messages that a model is sent."""

from grantry.llm.prompts import templates
from grantry.llm.structured import Message
from grantry.money.amounts import printed

_prompts = templates(__package__)
_prompts.filters["dollars"] = printed


def messages(who: str, question: object) -> list[Message]:
    """From the templates WHO.md.j2 and WHO-case.md.j2, which see the question's fields and nothing else."""
    fields = question if isinstance(question, dict) else vars(question)
    return [
        {"role": "system", "content": _prompts.get_template(f"{who}.md.j2").render(fields)},
        {"role": "user", "content": _prompts.get_template(f"{who}-case.md.j2").render(fields)},
    ]
