-- A tsvector holds under 1 MB, and a character can take 8 bytes of it: in a compound, and in its part.
create or replace function stems(passage text) returns table (word text, times integer, place integer)
language sql immutable as $$
    select lexeme, cardinality(positions), positions[1]
    from unnest(to_tsvector('english', left(passage, 100000))) where length(lexeme) <= 100
$$;
