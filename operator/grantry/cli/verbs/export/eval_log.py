"""Writes a run as an Inspect log: a zip archive of JSON, with the run as its one sample."""

import json
import shutil
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from tempfile import TemporaryFile
from typing import IO, Any

from grantry.api.run import ResearchRun
from grantry.protocol.json import Json
from grantry.protocol.outcomes import Conclusion, Inspection
from grantry.protocol.record import Assigned, Command, Entry, Handoff, Note, ToolCall, Turn
from grantry.protocol.transcript import Message, ModelCall, arguments_of

_LEAD = "lead"
_SCORER = "grantry"
_ENCODER = json.JSONEncoder(ensure_ascii=False)


@dataclass(frozen=True)
class RunLog:
    run: ResearchRun
    task: str
    """The task's name or, for open-ended work, the grant's."""
    prompt: str
    """The task's description, or the brief."""
    model: str
    usage: Mapping[str, int]
    """Tokens as the journal names them: input, cached, cache_write, long_cache_write and output."""
    conclusion: Conclusion | None = None
    inspection: Inspection | None = None


def _encoded(value: Any) -> bytes:
    """A model's arguments can hold half a surrogate pair, which readers refuse."""
    return _ENCODER.encode(value).encode(errors="replace")


@dataclass
class _ListWriter:
    """Writes the inside of a JSON list, which can be larger than memory."""

    file: IO[bytes]
    count: int = 0

    def add(self, item: Json) -> None:
        self.file.write(b"," + _encoded(item) if self.count else _encoded(item))
        self.count += 1


class _Sample:
    """Turns what happened into Inspect's events. Each member's are a span; the lead's messages are kept."""

    def __init__(self, model: str, began: datetime, messages: IO[bytes]) -> None:
        self.messages = _ListWriter(messages)
        self.began = self.now = began
        self.members: dict[str, None] = {}
        self._model = model
        self._unread: defaultdict[str, list[Json]] = defaultdict(list)
        self._asked: dict[tuple[str, str | None], tuple[ToolCall, datetime]] = {}

    def event(self, kind: str, who: str, at: datetime | None = None, **fields: Any) -> Json:
        at = at or self.now
        since = max(0, (at - self.began).total_seconds())
        return {"event": kind, "span_id": who, "timestamp": at.isoformat(), "working_start": since} | fields

    def _enter(self, who: str) -> Iterator[Json]:
        if who not in self.members:
            self.members[who] = None
            yield self.event("span_begin", who, id=who, name=who.removeprefix("member "), type="agent")

    def _keep(self, who: str, message: Json) -> Json:
        if who == _LEAD:
            self.messages.add(message)
        return message

    def say(self, who: str, said: Message, facts: Json, command: Command | None = None) -> Iterator[Json]:
        message: Json = {"role": said.role, "content": said.text}
        if said.role == "assistant":
            self._asked |= {(who, call.id): (call, self.now) for call in said.calls}
            calls = [
                {"id": each.id, "function": each.name, "arguments": arguments_of(each)} for each in said.calls
            ]
            answer = self._keep(who, message | {"tool_calls": calls or None, "model": self._model})
            choice = {"message": answer, "stop_reason": "tool_calls" if calls else "stop"}
            # Only what is new to the model: whole contexts would grow with the square of the run's length.
            request: Json = {
                "input": self._unread.pop(who, []),
                "tools": [],
                "tool_choice": "auto",
                "config": {},
            }
            output = {"model": self._model, "choices": [choice]}
            yield self.event("model", who, model=self._model, output=output, metadata=facts, **request)
            return
        call, began = self._asked.pop((who, said.call_id), (None, self.now))
        if command:
            began = self.now - timedelta(seconds=command.seconds)
        if call or command:
            error = _error(command) if command else None
            if call:
                use = {"id": call.id, "function": call.name, "arguments": arguments_of(call)}
                message |= {"tool_call_id": call.id, "function": call.name, "error": error}
            elif command:
                use = {"id": f"entry-{facts['entry']}", "function": command.tool}
                use["arguments"] = {"command": command.command}
            ending = {"result": said.text, "error": error, "completed": self.now.isoformat()}
            yield self.event("tool", who, began, metadata=facts, **use, **ending)
        if said.role == "tool" and not call:
            if command and command.tool == "agent":
                return
            message["role"] = "user"  # such as the end of a background job, which answers no call
        self._unread[who].append(self._keep(who, message))

    def of_call(self, call: ModelCall) -> Iterator[Json]:
        self.now = call.at
        yield from self._enter(_LEAD)
        for message in (*call.sent, call.answer):
            yield from self.say(_LEAD, message, {"call": call.number})

    def of_entry(self, entry: Entry) -> Iterator[Json]:
        self.now, event = entry.at or self.now, entry.event
        who = f"member {entry.member}" if entry.member else _LEAD
        yield from self._enter(who)
        facts = {"entry": entry.number} | event.to_json()
        match event:
            case Turn():
                said = Message(role="assistant", text=event.text, calls=event.calls)
            case Command():
                said = Message(role="tool", text=event.output, call_id=event.call_id)
            case Note():
                said = Message(
                    role="tool" if event.call_id else "user", text=event.text, call_id=event.call_id
                )
            case _:
                yield self.event("info", who, source=event.type, data=facts)
                if isinstance(event, Handoff | Assigned):
                    told = event.notes if isinstance(event, Handoff) else event.instructions
                    yield from self.say(who, Message(role="user", text=told), {"entry": entry.number})
                return
        facts = {
            name: value for name, value in facts.items() if name not in ("text", "calls", "output", "input")
        }
        yield from self.say(who, said, facts, event if isinstance(event, Command) else None)


def _error(command: Command) -> Json | None:
    if command.interruption:
        kind = "timeout" if command.interruption == "Timeout" else "cancelled"
        return {"type": kind, "message": command.interruption}
    return {"type": "unknown", "message": f"exit code {command.exit_code}"} if command.exit_code else None


def _scores(log: RunLog) -> dict[str, float]:
    status = log.run.status
    if not (result := status.result):
        return {}
    own = {f"{each.subtask}/{each.name}": each.value for each in result.metrics if each.value is not None}
    return {
        "normalized": result.normalized if status.cleared else 0,
        "raw_normalized": result.normalized,
        "completion": result.completion,
        "improved": float(result.improved),
    } | own


def _usage(log: RunLog) -> Json:
    tokens, spent = Counter(log.usage), log.run.status.spent
    usage = {
        "input_tokens": tokens["input"],
        "input_tokens_cache_read": tokens["cached"],
        "input_tokens_cache_write": tokens["cache_write"] + tokens["long_cache_write"],
        "output_tokens": tokens["output"],
        "total_tokens": tokens.total(),
        "total_cost": spent.model if spent else None,
    }
    return {log.model: usage}


def _header(log: RunLog, summary: Json) -> Json:
    run = log.run
    spec = {
        "eval_id": summary["uuid"],
        "run_id": summary["uuid"],
        "created": summary["started_at"],
        "task": log.task,
        "task_id": summary["uuid"],
        "dataset": {"name": log.task, "samples": 1, "sample_ids": [run.name]},
        "model": log.model,
        "config": {"epochs": 1},
        "metadata": {"namespace": run.namespace, "grant": run.spec.grant, "seed": run.spec.seed},
    }
    metrics = {name: {"name": name, "value": value} for name, value in _scores(log).items()}
    scores = [{"name": _SCORER, "scorer": _SCORER, "metrics": metrics}] if metrics else []
    failure = {"message": run.status.stop_reason or "Failed", "traceback": "", "traceback_ansi": ""}
    return {
        "version": 2,
        "status": {"Completed": "success", "Failed": "error"}.get(run.status.phase or "", "cancelled"),
        "error": failure if run.status.phase == "Failed" else None,
        "eval": spec,
        "plan": {"name": _SCORER},
        "results": {"total_samples": 1, "completed_samples": int(summary["completed"]), "scores": scores},
        "stats": {name: summary[name] for name in ("started_at", "completed_at", "model_usage")},
    }


def _summary(log: RunLog, sample: _Sample) -> Json:
    run, conclusion, values = log.run, log.conclusion, _scores(log)
    seconds = (conclusion and conclusion.wall_seconds) or (sample.now - sample.began).total_seconds()
    score = {"value": values, "explanation": log.inspection.summary if log.inspection else None}
    return {
        "id": run.name,
        "epoch": 1,
        "uuid": run.metadata.uid or run.name,
        "input": log.prompt,
        "target": "",
        "scores": {_SCORER: score} if values else {},
        "metadata": run.status.model_dump(
            mode="json", include={"phase", "stop_reason", "verdict", "cleared"}
        ),
        "model_usage": _usage(log),
        "started_at": sample.began.isoformat(),
        "completed_at": sample.now.isoformat(),
        "total_time": seconds,
        "working_time": seconds - (conclusion.retry_seconds if conclusion else 0),
        "completed": run.status.phase in ResearchRun.final_phases,
        "message_count": sample.messages.count,
    }


def _events(
    sample: _Sample, prompt: str, entries: Iterable[Entry], calls: Iterable[ModelCall]
) -> Iterator[Json]:
    for call in calls:
        yield from sample.of_call(call)
    if not sample.messages.count:
        yield from sample.say(_LEAD, Message(role="user", text=prompt), {})
    for entry in entries:
        yield from sample.of_entry(entry)
    yield from (sample.event("span_end", who, id=who) for who in sample.members)


def write_eval(
    file: IO[bytes], log: RunLog, entries: Iterable[Entry], calls: Iterable[ModelCall] = ()
) -> None:
    """`calls` is the transcript of an agent that runs whole: give none for the built-in agent."""
    with (
        TemporaryFile() as messages,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        sample = _Sample(log.model, log.run.metadata.creation_timestamp or datetime.now(UTC), messages)
        with archive.open(f"samples/{log.run.name}_epoch_1.json", "w", force_zip64=True) as body:
            body.write(b'{"events":[')
            events = _ListWriter(body)
            for event in _events(sample, log.prompt, entries, calls):
                events.add(event)
            body.write(b'],"messages":[')
            messages.seek(0)
            shutil.copyfileobj(messages, body)
            summary = _summary(log, sample)
            outcomes = {"conclusion": log.conclusion, "inspection": log.inspection}
            metadata = summary["metadata"] | {name: each.to_json() for name, each in outcomes.items() if each}
            body.write(b"]," + _encoded(summary | {"metadata": metadata}).removeprefix(b"{"))
        archive.writestr("summaries.json", _encoded([summary]))
        archive.writestr("header.json", _encoded(_header(log, summary)))
