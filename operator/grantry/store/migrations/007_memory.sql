-- What investigators remember, and the conferences at which they hear of each other's work.

create table conferences (
    id           bigint generated always as identity primary key,
    city_id      bigint not null references accounts,
    number       integer not null,
    requested    boolean not null, -- by the mayor, and not by the interval
    convened_at  timestamptz not null default now(),
    published_at timestamptz,      -- the talks are over, and the reading begins
    ended_at     timestamptz,
    problems     jsonb not null default '[]', -- a sentence for each stage at which some were not heard
    unique (city_id, number)
);

-- The last `conferences.request` that was acted on.
create table conference_requests (
    city_id bigint primary key references accounts,
    request text not null
);

-- Each cleared paper is presented once. Until a conference takes it up, it has none.
create table talks (
    paper         bigint primary key references papers,
    city_id       bigint not null,
    cleared_at    timestamptz not null default now(),
    conference_id bigint references conferences,
    talk          text
);
create index talks_by_conference on talks (conference_id, paper);
create index awaited_talks on talks (city_id, cleared_at) where conference_id is null;

-- An investigator's dated record. What never changes is read from `proposals` and `papers`.
create table record_entries (
    id            bigint generated always as identity primary key,
    city_id       bigint not null,
    lab           text not null,
    investigator  text not null,
    at            timestamptz not null default now(),
    kind          text not null check (kind in ('Proposal', 'Decline', 'Result', 'Standing', 'Notes')),
    call_id       bigint,
    paper         bigint,
    conference_id bigint,
    outcome       text,
    notes         text,
    papers_read   text[],
    -- Due calls for an update of the knowledge base. Kept calls for none, and goes into the next.
    state         text not null default 'Due' check (state in ('Due', 'Kept', 'Learned'))
);
create index record_entries_by_author on record_entries (city_id, lab, investigator, id);
create index due_record_entries on record_entries (city_id, lab, investigator) where state = 'Due';
create unique index notes_by_conference on record_entries (conference_id, lab, investigator)
    where conference_id is not null;

create table knowledge_bases (
    city_id      bigint not null,
    lab          text not null,
    investigator text not null,
    knowledge    text not null default '',
    revised_at   timestamptz,
    updates      integer not null default 1, -- those that failed included
    problem      text,                       -- why the last one did
    primary key (city_id, lab, investigator)
);

create index failed_updates on knowledge_bases (city_id, lab, investigator) where problem is not null;

-- Triggers write the record, so that it commits with each outcome whatever brought that about.
create function record_answer() returns trigger language plpgsql as $$
begin
    insert into record_entries (city_id, lab, investigator, kind, call_id, outcome)
    select parent_id, new.lab, new.investigator,
           case new.answer->>'decision' when 'Decline' then 'Decline' else 'Proposal' end,
           new.call_id, new.decision->>'phase'
    from accounts where id = new.call_id;
    return null;
end $$;
create trigger record_answer after update of decision on proposals
    for each row when (old.decision is null and new.decision is not null) execute function record_answer();

create function record_result() returns trigger language plpgsql as $$
begin
    insert into record_entries (city_id, lab, investigator, kind, paper, outcome)
    select new.city_id, new.lab, new.investigator, 'Result', new.run_id,
           case new.cleared when true then 'Cleared' when false then 'Rejected' else 'NotCleared' end
    where new.investigator is not null;
    if new.cleared and new.has_paper and not new.benchmark then
        insert into talks (paper, city_id) values (new.run_id, new.city_id) on conflict do nothing;
    else
        delete from talks where paper = new.run_id and conference_id is null;
    end if;
    return null;
end $$;
-- `cleared` is set once for each run that ends, even if to null, and again for each ruling.
create trigger record_result after update of cleared on papers for each row execute function record_result();

-- A standing rests on published verifications only, so this tells the author of no other.
create function record_standing() returns trigger language plpgsql as $$
begin
    insert into record_entries (city_id, lab, investigator, kind, paper, outcome)
    values (new.city_id, new.lab, new.investigator, 'Standing', new.run_id, new.standing);
    return null;
end $$;
create trigger record_standing after update of standing on papers
    for each row when (old.standing <> new.standing and new.investigator is not null)
    execute function record_standing();
