"""A small task, and the snapshot, plan and launch of a run of it."""

from grantry.api.network import CityNetwork
from grantry.api.settings import Prices, Settings
from grantry.api.task import TaskSpec
from grantry.api.work import Agent, Environment
from grantry.manifests.launch import Launch
from grantry.protocol.plans import PodPlan, RunPlan, Snapshot

WITHHELD = ("secret-hint", "secret-grader", "secret-paper", "0.987654", "secret_path")


def task(**changes):
    metric = {"name": "accuracy", "path": "secret_path", "baseline": 0.5, "reference": 0.987654}
    spec = {
        "description": "Sort the pebbles.",
        "hint": "secret-hint",
        "grader": {"command": ["secret-grader"]},
        "subtasks": [{"name": "sorting", "primary": True, "metrics": [metric]}],
        "network": {"block": ["example.org/secret-paper"]},
    }
    return TaskSpec.model_validate(spec | changes)


def snapshot(**changes):
    fields = {
        "task": task(),
        "environment": Environment(image="task:1"),
        "network": CityNetwork(access="Public", block=["example.com/secret-paper"]),
        "prices": Prices(),
        "gpu_types": {},
        "default_gpu_type": "",
    }
    return Snapshot(**fields | changes)


def plan(pod=None, **changes):
    pod = PodPlan(**{"cpus": 2, "memory": 2**31, "seconds": 600, "hourly": 1000} | (pod or {}))
    fields = {
        "seed": 7,
        "agent": Agent(),
        "show_hint": False,
        "model": "default",
        "model_budget": 1_000_000,
        "inspector_model": "default",
        "inspector_budget": 1000,
        "work_seconds": 600,
        "disk": 2**30,
        "pods": dict.fromkeys(("agent", "grader", "inspector"), pod),
    }
    return RunPlan(**fields | changes)


def launch(**changes):
    fields = {
        "name": "run-1",
        "namespace": "grantry-run-a",
        "labels": {"grantry.dev/run": "run"},
        "stage": "agent",
        "seconds": 600,
        "work_seconds": 600,
        "needs_setup": False,
        "plan": plan(),
        "snapshot": snapshot(),
        "claim": "run",
        "earlier_claim": None,
        "gateway_address": "10.0.0.1",
        "proxy_address": "10.0.0.2",
        "settings": Settings(),
    }
    return Launch(**fields | changes)
