"""The built-in agent's searches. The gateway holds the keys and applies the run's rules."""

import time

from grantry.agent.tools import SearchLiterature, SearchWeb
from grantry.pod.gateway import Gateway, RefusedError
from grantry.protocol.record import Command
from grantry.protocol.search import SEARCH_PATH, Hits


async def search(gateway: Gateway, tool: SearchLiterature | SearchWeb, call_id: str) -> Command:
    """A search that fails is a failed command, which the model reads about and can do without."""
    command, began = Command(tool="search", call_id=call_id, command=tool.query), time.monotonic()
    try:
        body = await gateway.request("POST", f"{SEARCH_PATH}/{tool.kind}", tool.model_dump_json().encode())
    except RefusedError as error:
        command.exit_code, command.output = 1, str(error)
    else:
        lines = [hit.model_dump_json(exclude_defaults=True) for hit in Hits.model_validate_json(body).results]
        command.exit_code, command.output = 0, "\n".join(lines) or "Nothing was found."
    command.seconds = round(time.monotonic() - began, 3)
    return command
