-- Whether a tool call went well; null for other entries. Stored, so that a scoreboard reads no outputs.
alter table records add column succeeded boolean generated always as (
    case when event ->> 'callId' is not null then coalesce(event ->> 'exitCode' = '0', false) end
) stored;
