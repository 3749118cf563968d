"""The providers' own clients, through the gateway."""

import anthropic
import openai
import pytest

from grantry.store import transcripts
from tests.support.provider import KEY, WORDS

SAID = "".join(WORDS)
HI = [{"role": "user", "content": "Hi"}]


def openai_client(gateway, token):
    return openai.AsyncOpenAI(base_url=f"{gateway.url}/v1", api_key=token)


async def chat(client, **fields):
    answer = await client.chat.completions.create(model="default", messages=HI, max_tokens=50, **fields)
    return answer.choices[0].message.content


async def chat_stream(client, **fields):
    stream = await client.chat.completions.create(model="acme-1", messages=HI, stream=True, **fields)
    return "".join([chunk.choices[0].delta.content or "" async for chunk in stream])


async def responses(client, **fields):
    return (await client.responses.create(model="default", input="Hi", **fields)).output_text


async def responses_stream(client, **fields):
    async with client.responses.stream(model="default", input=HI, **fields) as stream:
        return (await stream.get_final_response()).output_text


async def messages(client, **fields):
    answer = await client.messages.create(model="default", messages=HI, max_tokens=50, **fields)
    return answer.content[0].text


async def messages_stream(client, **fields):
    async with client.beta.messages.stream(model="default", messages=HI, max_tokens=50, **fields) as stream:
        return await stream.get_final_text()


def client_for(call, gateway, token):
    if call in (messages, messages_stream):
        return anthropic.AsyncAnthropic(base_url=gateway.url, auth_token=token)
    return openai_client(gateway, token)


@pytest.mark.parametrize("call", [chat, chat_stream, responses, responses_stream, messages, messages_stream])
async def test_a_call_is_answered_billed_and_recorded(gateway, provider, call):
    purse = await gateway.purse()
    async with client_for(call, gateway, purse.token) as client:
        assert await call(client) == SAID
    assert await gateway.settled(purse) == {"model": provider.tally}
    [seen] = provider.seen
    assert seen.body["model"] == "acme-1"
    assert seen.headers["authorization"] == f"Bearer {KEY}"
    assert purse.token not in str(seen)
    [exchange] = [each async for each in transcripts.read(gateway.pool, purse.id)]
    assert exchange.new_messages == HI
    assert exchange.complete
    assert repr(SAID) in str(exchange.answer)


@pytest.mark.parametrize("call", [chat_stream, responses_stream, messages_stream])
async def test_a_stream_that_breaks_off_raises_and_costs_its_hold(gateway, provider, call):
    purse = await gateway.purse()
    async with client_for(call, gateway, purse.token) as client:
        with pytest.raises((openai.APIError, anthropic.APIError), match="broke off"):
            await call(client, metadata={"cut": True})
    spent = await gateway.settled(purse)
    assert spent.keys() == {"estimated"}
    assert spent["estimated"] >= provider.tally
    [exchange] = [each async for each in transcripts.read(gateway.pool, purse.id)]
    assert not exchange.complete
    assert WORDS[0] in str(exchange.answer)


@pytest.mark.parametrize("call", [chat, messages])
async def test_a_spent_budget_is_a_402_that_clients_do_not_retry(gateway, provider, call):
    async with client_for(call, gateway, (await gateway.purse(10)).token) as client:
        with pytest.raises(
            (openai.APIStatusError, anthropic.APIStatusError), match="the budget is spent"
        ) as caught:
            await call(client)
    assert caught.value.status_code == 402
    assert caught.value.request.headers["x-stainless-retry-count"] == "0"
    assert not provider.seen


async def test_a_client_that_asks_for_usage_gets_it(gateway):
    async with openai_client(gateway, (await gateway.purse()).token) as client:
        stream = await client.chat.completions.create(
            model="default", messages=HI, max_tokens=7, stream=True, stream_options={"include_usage": True}
        )
        assert [chunk async for chunk in stream][-1].usage.completion_tokens == 7


async def test_listing_models_and_counting_tokens_cost_nothing(gateway):
    purse = await gateway.purse()
    async with (
        openai_client(gateway, purse.token) as first,
        anthropic.AsyncAnthropic(base_url=gateway.url, api_key=purse.token) as second,
    ):
        for client in (first, second):
            assert [model.id async for model in client.models.list()] == ["default", "acme-1"]
            assert (await client.models.retrieve("acme-1")).id == "acme-1"
        assert (await first.responses.input_tokens.count(model="default", input="Hi")).input_tokens == 6
        assert (await second.messages.count_tokens(model="default", messages=HI)).input_tokens == 6
    assert await gateway.settled(purse) == {}
