-- The clerk reads for people what their namespace has done. It sees no token and moves no money.
grant select on accounts, journal, holds, calls, proposals, reviews, bad_answers, grants, runs, attempts,
    records, refusals, searches, transcripts, transcript_links to grantry_clerk;
