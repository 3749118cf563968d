from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grantry.api.settings import ModelSettings
from grantry.money.tariffs import PER, Tariff, Tokens, UnpricedModelError, tariff_for

AT = datetime(2026, 1, 15, tzinfo=UTC)
OPENAI, ANTHROPIC, OWN = "https://api.openai.com/v1", "https://api.anthropic.com", "http://vllm.serving/v1"
quick = settings(derandomize=True, max_examples=100, deadline=None, database=None)


def tariff(name, url=OWN, **fields):
    return tariff_for(ModelSettings.model_validate({"baseUrl": url, "model": name, **fields}), AT)


def test_the_charts_price_wins_and_is_exact():
    chart = tariff("gpt-5", OPENAI, price={"input": 0.1, "cachedInput": 0.01, "output": 0.3})
    assert chart.cost(Tokens(input=PER, cached=PER, output=PER)) == 410_000
    assert chart.cost(Tokens(cached=1)) == 1
    assert chart.cost(Tokens(cache_write=PER)) == 125_000
    assert chart.cost(Tokens(long_cache_write=PER)) == 200_000


def test_a_free_model_is_priced():
    free = tariff("own", price={"input": 0, "output": 0})
    assert free.quote(1_000).cost(1_000) == 0
    assert free.quote(1_000).affordable_output(0, 77) == 77


@pytest.mark.parametrize("url", [OPENAI, OWN])
def test_the_library_prices_a_known_model(url):
    assert tariff("gpt-5", url).cost(Tokens(input=PER, cached=PER, output=PER)) == 11_375_000


def test_a_long_prompt_moves_the_whole_request_to_the_next_tier():
    sonnet = tariff("claude-sonnet-4-5", ANTHROPIC)
    assert sonnet.cost(Tokens(input=200_000, output=1_000)) == 615_000
    assert sonnet.cost(Tokens(input=200_000, cached=10, output=1_000)) == 1_200_000 + 6 + 22_500


@pytest.mark.parametrize(
    ("name", "url"), [("qwen3-32b", OWN), ("gpt-made-up", OPENAI), ("whisper-1", OPENAI)]
)
def test_an_unpriced_model_is_refused_with_the_fix(name, url):
    with pytest.raises(UnpricedModelError, match=f"{name} has no known price.*`price:"):
        tariff(name, url)


def tokens(most):
    return st.builds(Tokens, *[st.integers(0, most)] * 5)


tariffs = st.builds(
    lambda first, start, second: Tariff(((0, first), (start, second))),
    tokens(10**9),
    st.integers(1, 10**6),
    tokens(10**9),
)


@quick
@given(tariffs, tokens(400_000), st.integers(0, 10**6))
def test_a_quote_covers_any_usage_within_its_bounds(tariff, usage, slack):
    quote = tariff.quote(usage.prompt + slack, long_cache=usage.long_cache_write > 0)
    assert tariff.cost(usage) <= quote.cost(usage.output)


@quick
@given(tariffs, st.integers(0, 10**6), st.integers(1, 10**5), st.integers(0, 10**8))
def test_clamping_gives_the_most_output_that_the_amount_pays_for(tariff, prompt, wanted, spare):
    quote = tariff.quote(prompt)
    amount = quote.cost(1) + spare
    output = quote.affordable_output(amount, wanted)
    assert 1 <= output <= wanted
    assert quote.cost(output) <= amount
    assert output == wanted or quote.cost(output + 1) > amount
