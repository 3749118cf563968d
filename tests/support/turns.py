"""Turns for a provider that scripts the built-in agent: each a list of (tool, arguments)."""

PAPER = {"title": "Pebbles", "abstract": "They sort.", "outcome": "Positive"}
MEASURE = "python3 -c 'print(3 / 4)'"


def call(tool, **arguments):
    return [(tool, arguments)]


FINISH = call("finish", **PAPER)


def shell(command, **more):
    return call("shell", command=command, **more)


def citing(entry, value=0.75, **more):
    return call("finish", **PAPER | more, evidence=[{"claim": "score", "value": value, "command": entry}])


def until_asked(step):
    """The same step, until only the paper is left to write."""
    return lambda body: FINISH if len(body["tools"]) == 1 else step


def last_words(body):
    return body["messages"][-1]["content"]
