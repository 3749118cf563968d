alter table bundles add column pushed_at timestamptz not null default now();
