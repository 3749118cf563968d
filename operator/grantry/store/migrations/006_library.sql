-- Every run that has ended, for good: its objects and its workspace may be long gone.
create table papers (
    run_id       bigint primary key references runs,
    city_id      bigint not null,
    namespace    text not null,
    name         text not null, -- the run's, with a number added if an earlier paper has that
    lab          text,          -- none for a Grant that the mayor made
    investigator text,
    call_id      bigint,
    benchmark    boolean not null,
    verifies     bigint references papers,
    cleared      boolean,
    standing     text not null default 'Unverified',
    filed_at     timestamptz not null default now(),
    published_at timestamptz,   -- until then other labs cannot see it
    changed      boolean not null default false, -- its run's and its lab's statuses are still to follow
    listing      jsonb not null, -- the fields of protocol.library.Listing that never change
    article      jsonb not null, -- and those that Article adds
    has_paper    boolean not null,
    unique (namespace, name)
);
create index papers_by_city on papers (city_id, run_id);
create index papers_by_name on papers (city_id, name);
create index papers_by_author on papers (city_id, lab, investigator, run_id);
create index papers_by_call on papers (call_id);
create index papers_by_subject on papers (verifies) where verifies is not null;
create index unpublished_papers on papers (city_id)
    where cleared and has_paper and published_at is null and not benchmark;
create index changed_papers on papers (run_id) where changed;

-- The one rule for what a lab may see, by any route. With no lab, it is what every lab may.
create function visible(paper papers, city bigint, reader text) returns boolean language sql immutable
return paper.city_id = city and paper.cleared and paper.has_paper
       and (paper.published_at is not null or paper.lab = reader);

create table citations (
    citing bigint not null references papers,
    cited  bigint not null references papers,
    primary key (cited, citing)
);
create index citations_by_author on citations (citing);

-- The calls that cited a paper while it was Disputed.
create table settling_calls (
    paper   bigint not null references papers,
    call_id bigint not null references calls,
    primary key (paper, call_id)
);

create table paper_reviews (
    run_id    bigint primary key references papers,
    reviewer  text not null, -- the model that the call asked for, or empty
    score     double precision not null check (score between 0 and 100),
    rationale text not null
);

create table kept_files (
    run_id    bigint primary key references runs,
    inventory jsonb not null, -- protocol.library.Inventory
    archive   bytea storage external not null -- .tar.gz
);

-- The search index. Each word's papers lie heaviest first, so a common word costs no more than a rare one.
create table paper_words (
    run_id  bigint not null,
    city_id bigint not null,
    weight  real not null,
    word    text collate "C" not null,
    primary key (run_id, word) include (weight)
);
create index papers_by_word on paper_words (city_id, word, weight desc, run_id desc);

-- A text's stems, with how often and how early each occurs.
-- A tsvector holds under 1 MB, and a character can take 8 bytes of it: in a compound, and in its part.
create function stems(passage text) returns table (word text, times integer, place integer)
language sql immutable as $$
    select lexeme, cardinality(positions), positions[1]
    from unnest(to_tsvector('english', left(passage, 100000))) where length(lexeme) <= 100
$$;

-- Its stems and its pairs of neighbours: a pair finds a title whose words are all common.
create function phrases(passage text) returns table (word text, times integer, place integer)
language sql immutable as $$
    select * from stems(passage)
    union all
    select * from (
        select lag(word) over (order by place, word) || ' ' || word as pair, 1, place from stems(passage)
    ) pairs where pair is not null
$$;
