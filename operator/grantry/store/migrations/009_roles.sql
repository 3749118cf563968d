-- The least that each server needs. The controller owns the tables, and needs no grant.

-- These two run as the owner. Temporary tables are searched first unless the path names them, and could
-- stand in for ours.
do $$ begin
    execute format('alter function trade set search_path = %I, pg_temp', current_schema());
    execute format('alter function record_refusal set search_path = %I, pg_temp', current_schema());
end $$;
revoke execute on function settle, hold, trade, record_refusal from public;

-- The gateway moves money only through `trade`.
grant execute on function trade to grantry_gateway;
grant select on accounts, closed_totals, tokens, blobs, grants, runs, attempts, records, artifacts, searches,
    refusals, transcripts, transcript_links, papers, citations, settling_calls, kept_files, paper_words
    to grantry_gateway;
grant select (grant_id, lab) on proposals to grantry_gateway;
grant select, insert, update, delete on replicas, turns, last_turns to grantry_gateway;
-- It stores what pods post. A run that resumes from another begins with a copy of its record, times included.
grant insert (run_id, number, attempt_id, at, event, digest, total_bytes) on records to grantry_gateway;
grant insert on artifacts, kept_files to grantry_gateway;
grant insert (run_id, kind, query), update (shown) on searches to grantry_gateway;
grant update (conclusion, grading, inspection, traced) on runs to grantry_gateway;
grant update (gpu_utilization, gpus_reported_at) on attempts to grantry_gateway;

-- The egress proxy has no right on any table.
grant select on sandbox_rules to grantry_proxy;
grant execute on function record_refusal to grantry_proxy;

-- The clerk reads for people what their namespace has done. It sees no token and moves no money.
grant select on accounts, journal, closed_totals, holds, spending, calls, proposals, reviews, rescorings,
    bad_answers, bundles, grants, runs, attempts, couriers, records, searches, refusals, transcripts,
    transcript_links, papers, citations, settling_calls, paper_reviews, kept_files, paper_words,
    conferences, talks, record_entries, knowledge_bases
    to grantry_clerk;
grant insert on blobs, bundles to grantry_clerk;
