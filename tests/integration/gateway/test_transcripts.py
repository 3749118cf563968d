import json

import pytest

from grantry.gateway import quotas
from grantry.store import transcripts


async def stored_requests(pool):
    """Each is put together from its two chains of links."""
    links = {link["hash"]: link for link in await pool.fetch("select * from transcript_links")}

    def chain(last):
        return [*chain(links[last]["parent"]), json.loads(links[last]["data"])] if last else []

    return [
        {name: value for fields in chain(options) for name, value in fields.items()}
        | {"messages": chain(last)}
        for options, last in await pool.fetch("select options, conversation from transcripts order by at")
    ]


@pytest.mark.parametrize("separators", [(",", ":"), (", ", ": ")], ids=["compact", "spaced"])
async def test_a_growing_conversation_is_stored_once_and_read_back_whole(
    gateway, serve_gateway, provider, separators
):
    purse, urls = await gateway.purse(10**8), (gateway.url, await serve_gateway())
    tools = [{"type": "function", "function": {"name": "run", "description": "long " * 2_000}}]
    messages, sent = [], []
    for turn in range(60):
        if turn == 40:
            del messages[20:]  # the client goes back, and takes another path
        messages.append({"role": "user", "content": f"{turn} \0 wörld " * 100})
        sent.append({"messages": list(messages), "tools": tools, "seed": turn, "max_tokens": 5})
        body = json.dumps(sent[-1], separators=separators, ensure_ascii=False)
        url = f"{urls[turn // 7 % 2]}/v1/chat/completions"
        assert (await gateway.session.post(url, data=body, headers=purse.headers)).status == 200
    assert [seen.body for seen in provider.seen] == [each | {"model": "acme-1"} for each in sent]
    assert await gateway.settled(purse) == {"model": provider.tally}

    exchanges = [each async for each in transcripts.read(gateway.pool, purse.id)]
    assert [each.new_messages for each in exchanges] == [each["messages"][-1:] for each in sent]
    assert await stored_requests(gateway.pool) == sent
    for after in (7, 41, 60):
        assert [each async for each in transcripts.read(gateway.pool, purse.id, after)] == exchanges[after:]
    distinct = len(json.dumps([tools, [each["messages"][-1] for each in sent]], ensure_ascii=False).encode())
    assert await gateway.pool.fetchval("select sum(length(data)) from transcript_links") < 1.05 * distinct


async def test_purses_share_no_transcript(gateway):
    purses = await gateway.purse(), await gateway.purse()
    for purse in purses:
        await gateway.chat(purse, "The same words")
        await gateway.settled(purse)
    for purse in purses:
        [exchange] = [each async for each in transcripts.read(gateway.pool, purse.id)]
        assert exchange.new_messages == [{"role": "user", "content": "The same words"}]


async def test_bytes_that_cost_nothing_cannot_fill_the_database(gateway, serve_gateway, monkeypatch):
    monkeypatch.setattr(quotas, "MAX_TRANSCRIPT_BYTES", 100_000)
    monkeypatch.setattr(quotas, "UNCHECKED_BYTES", 15_000)
    run, call = await gateway.purse(10**9), await gateway.purse(10**9, scope="deliberation")
    urls = gateway.url, await serve_gateway()

    async def statuses(purse):
        for turn in range(20):
            reply = await gateway.chat(purse, url=urls[turn % 2], user=f"{turn:10000}")
            await gateway.settled(purse)
            yield reply.status

    assert [each async for each in statuses(run)] == [200] * 12 + [402] * 8
    assert "transcript holds at most 100,000 bytes" in await (await gateway.chat(run)).text()
    assert {each async for each in statuses(call)} == {200}
