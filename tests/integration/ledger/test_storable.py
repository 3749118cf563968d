import pytest


@pytest.mark.parametrize(
    ("text", "kept"), [("a\0", "a\N{REPLACEMENT CHARACTER}"), ("a\ud800", "a?"), ("a\\u0000", "a\\u0000")]
)
async def test_json_is_stored_whatever_text_it_holds(pool, text, kept):
    assert await pool.fetchval("select $1::jsonb", {"value": [text, float("inf")]}) == {"value": [kept, None]}
    assert await pool.fetchval("select $1::jsonb", {text: 1}) == {kept: 1}
