"""Says in a line why a message does not fit its model, without quoting the message."""

from pydantic import ValidationError


def describe(error: ValidationError) -> str:
    faults = (f"{'.'.join(map(str, each['loc'])) or 'the whole'}: {each['msg']}" for each in error.errors())
    return "; ".join(faults)[:500]
