"""The built-in agent's tools. Their docstrings are what the model reads about them."""

from collections.abc import Container
from functools import cache
from typing import ClassVar

from openai.types.chat import ChatCompletionFunctionToolParam
from pydantic import Field, ValidationError

from grantry.api.fields import Model
from grantry.protocol.faults import describe
from grantry.protocol.outcomes import Paper
from grantry.protocol.record import ToolCall
from grantry.protocol.search import PagedQuery, Query, SearchKind


class Shell(Model):
    """Runs a command in a new shell in the workspace, and returns its output and exit code."""

    command: str = Field(min_length=1, max_length=100_000)
    timeout: float = Field(1800, gt=0)
    """Seconds after which it is killed."""


class Read(Model):
    """Shows lines of a text file, numbered."""

    path: str = Field(min_length=1, max_length=4096)
    start: int = Field(1, ge=1)
    """The first line to show."""
    lines: int = Field(200, ge=1, le=2000)


class Write(Model):
    """Creates or overwrites a text file, and the folders above it."""

    path: str = Field(min_length=1, max_length=4096)
    content: str = Field(max_length=500_000)


class Replace(Model):
    """Replaces a passage that occurs exactly once in a text file."""

    path: str = Field(min_length=1, max_length=4096)
    old: str = Field(min_length=1, max_length=500_000)
    new: str = Field(max_length=500_000)


class SearchLiterature(PagedQuery):
    """Searches published papers, and returns ten a page with their abstracts."""

    kind: ClassVar[SearchKind] = "literature"


class SearchWeb(Query):
    """Searches the web, and returns the start of a few pages. Each search costs a little credit."""

    kind: ClassVar[SearchKind] = "web"


class Finish(Paper):
    """Ends the run with your paper. The workspace is judged as it stands."""


type Tool = Shell | Read | Write | Replace | SearchLiterature | SearchWeb | Finish

_TOOLS: dict[str, type[Tool]] = {
    "shell": Shell,
    "read": Read,
    "write": Write,
    "replace": Replace,
    "finish": Finish,
}


class BadCallError(Exception):
    pass


def _offered(searches: Container[SearchKind]) -> dict[str, type[Tool]]:
    return _TOOLS | {
        f"search_{tool.kind}": tool for tool in (SearchLiterature, SearchWeb) if tool.kind in searches
    }


@cache
def definitions(*searches: SearchKind) -> list[ChatCompletionFunctionToolParam]:
    schemas = {name: tool.model_json_schema() for name, tool in _offered(searches).items()}
    return [
        {
            "type": "function",
            "function": {"name": name, "description": schema.pop("description"), "parameters": schema},
        }
        for name, schema in schemas.items()
    ]


def parse(call: ToolCall, commands: Container[int], searches: Container[SearchKind] = ()) -> Tool:
    """`commands` are the entries that evidence may point at."""
    offered = _offered(searches)
    if call.name not in offered:
        raise BadCallError(f"there is no such tool; the tools are {', '.join(offered)}")
    try:
        tool = offered[call.name].model_validate_json(call.arguments)
    except ValidationError as error:
        raise BadCallError(describe(error)) from None
    for evidence in tool.evidence if isinstance(tool, Finish) else []:
        if evidence.command not in commands:
            raise BadCallError(
                f"evidence points at entry {evidence.command}, which is not a command's result"
            )
    return tool
