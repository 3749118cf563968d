"""Reads what the task's containers left behind. The agent's code may have had a hand in all of it."""

import json
import math
from pathlib import Path

from pydantic import JsonValue

from grantry.api.fields import Model
from grantry.pod.folders import open_regular
from grantry.protocol.checks import MAX_RESULT_BYTES
from grantry.protocol.scratch import NOT_WRITTEN

MAX_DEPTH = 64
_USUAL_DIGITS = 20
_TOO_LARGE = f"is larger than {MAX_RESULT_BYTES // 2**20} MiB"


class UnusableError(Exception):
    """Completes a sentence about the file."""


class StepReport(Model):
    """What the runner writes about `prepare` or `command`."""

    started: bool = True
    exit_code: int | None = None
    timed_out: bool = False
    seconds: float
    output: str


def encodable(text: str) -> str:
    """File names and JSON can hold lone surrogates, which UTF-8 cannot."""
    return text.encode(errors="replace").decode()


def _portable(value: JsonValue, depth: int = 0) -> JsonValue:
    if depth > MAX_DEPTH:
        raise UnusableError(f"is nested more than {MAX_DEPTH} deep")
    match value:
        case float() if not math.isfinite(value):
            return str(value)  # not null, which a JMESPath projection would drop from an average
        case str():
            return encodable(value)
        case list():
            return [_portable(item, depth + 1) for item in value]
        case dict():
            return {encodable(key): _portable(item, depth + 1) for key, item in value.items()}
    return value


def _whole_number(digits: str) -> int | float:
    return int(digits) if len(digits) < 19 else float(digits)


def _parsed(content: bytes) -> JsonValue:
    """PostgreSQL spells 1e300 out, so that a small file could come back to the controller as a huge one."""
    zeros = 0

    def decimal(text: str) -> float:
        nonlocal zeros
        value = float(text)
        zeros += max(0, round(abs(math.frexp(value)[1]) * math.log10(2)) - _USUAL_DIGITS)
        if zeros > MAX_RESULT_BYTES:
            raise UnusableError(f"{_TOO_LARGE} once its numbers are written without exponents")
        return value

    return _portable(json.loads(content, parse_int=_whole_number, parse_float=decimal))


def read_json(path: Path) -> JsonValue:
    try:
        with open_regular(path) as file:
            content = file.read(MAX_RESULT_BYTES + 1)
    except FileNotFoundError:
        raise UnusableError(NOT_WRITTEN) from None
    except OSError:
        raise UnusableError("is not a readable, regular file") from None
    if len(content) > MAX_RESULT_BYTES:
        raise UnusableError(_TOO_LARGE)
    try:
        return _parsed(content)
    except (ValueError, RecursionError) as error:
        raise UnusableError(f"is not JSON ({error})") from None


def read_report(path: Path) -> StepReport | None:
    try:
        return StepReport.model_validate(read_json(path))
    except (UnusableError, ValueError):
        return None
