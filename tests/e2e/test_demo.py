"""`make demo`, with and without a provider. Both redeploy the chart."""

import asyncio
import sys

import pytest

from hack.demo.provider import NAME
from hack.shell import run
from tests.support.rehearsal import rehearsal

__all__ = ["rehearsal"]
pytestmark = pytest.mark.disruptive
KEY = "sk-made-up-for-this-test"


async def demo(provider, *arguments):
    """Return what the demo printed, and the provider's tally by model."""
    environment = {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": str(provider.base_url).rstrip("/")}
    output = await asyncio.to_thread(run, sys.executable, "-m", "hack.demo", *arguments, env=environment)
    assert output.count(" PASS") >= 2
    assert "The ledger balances" in output
    assert KEY not in output
    return output, await provider.get(str(provider.base_url.join("/tally")), cast_to=object)


async def test_a_key_that_happens_to_be_set_is_not_spent(cluster, rehearsal):
    output, tally = await demo(rehearsal)
    assert "REHEARSAL" in output
    assert tally == {}


async def test_a_named_model_is_used_and_then_forgotten(cluster, rehearsal):
    output, tally = await demo(rehearsal, "--model", "gpt-5")
    assert "REHEARSAL" not in output
    assert list(tally) == ["gpt-5"]
    assert cluster.system.get("secret", NAME) is None
    assert NAME not in cluster.system.kubectl("get", "configmaps,deployments", "--output=yaml")
