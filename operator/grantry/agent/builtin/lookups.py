"""The tools that read through the gateway: searches, the city's library and the run's own record."""

from urllib.parse import urlencode

from grantry.agent.builtin import tools
from grantry.agent.papers import article
from grantry.llm.tools import BadCallError
from grantry.pod.gateway import Gateway, RefusedError
from grantry.protocol import library
from grantry.protocol.record import RECORD_PATH, Command, Entry, RecordPage, Reported
from grantry.protocol.search import SEARCH_PATH, Hits

LIBRARY_RESULTS = 10

type Lookup = tools.SearchLiterature | tools.SearchWeb | tools.SearchLibrary | tools.ReadPaper


async def _found(gateway: Gateway, tool: Lookup) -> list[str]:
    match tool:
        case tools.ReadPaper():
            paper = await article(gateway, tool.name)
            head = paper.model_dump_json(exclude={"body", "code", "verifications"}, exclude_defaults=True)
            return [head, paper.body]
        case tools.SearchLibrary():
            query = urlencode({"q": tool.query, "limit": LIBRARY_RESULTS})
            shelf = await gateway.get(f"{library.SEARCH_PATH}?{query}", library.Shelf)
            return [paper.model_dump_json(exclude_defaults=True) for paper in shelf.papers]
    body = await gateway.request("POST", f"{SEARCH_PATH}/{tool.kind}", tool.model_dump_json().encode())
    return [hit.model_dump_json(exclude_defaults=True) for hit in Hits.model_validate_json(body).results]


async def look_up(gateway: Gateway, tool: Lookup) -> Command:
    """One that fails is a failed command, which the model reads about and can do without."""
    command = Command(
        tool="library" if isinstance(tool, tools.SearchLibrary | tools.ReadPaper) else "search",
        command=tool.name if isinstance(tool, tools.ReadPaper) else tool.query,
    )
    try:
        command.exit_code, command.output = 0, "\n".join(await _found(gateway, tool)) or "Nothing was found."
    except RefusedError as error:
        command.exit_code, command.output = 1, str(error)
    return command


async def recall(gateway: Gateway, number: int) -> Command:
    page = await gateway.get(f"{RECORD_PATH}?after={number - 1}&limit=1", RecordPage)
    command = Command(tool="recall", command=str(number), exit_code=0)
    match page.entries:
        case [Entry(event=Command() as earlier)]:
            ending = earlier.interruption or f"exit code {earlier.exit_code}"
            command.output = f"[{earlier.tool}: {ending}]\n{earlier.output}"
        case [Entry(event=Reported(text=text))]:
            command.output = command.input = text  # a model typed it, so it is no evidence
        case _:
            raise BadCallError(f"entry {number} is neither a command nor a report")
    return command
