/**
 * Dates each run, an uploaded report by its start. PostgreSQL's operators on JSON refuse a NUL or half a surrogate
 * pair anywhere, so those escapes are replaced first. The time is added up from its parts, since a cast could fail.
 */
export const RUN_TIMES = String.raw`
alter table runs add column ran_at bigint;
update runs set ran_at = least(created_at, (
  select extract(epoch from timestamp 'epoch' + make_interval(
    years => part[1]::int - 1970, months => part[2]::int - 1, days => part[3]::int - 1,
    hours => part[4]::int, mins => part[5]::int, secs => part[6]::float8)) * 1000
  from run_details, regexp_match(
    replace(report::text, E'\\u', E'\\n')::json #>> '{run,startedAt}',
    '^(2[0-9]{3})-([0-9]{2})-([0-9]{2})T([0-9]{2}):([0-9]{2}):([0-9]{2}[.]?[0-9]{0,3})Z$') part
  where run_id = runs.id and runs.source = 'sdk'));
alter table runs alter column ran_at set default now_ms(), alter column ran_at set not null;
drop index runs_project_id_seq_idx, runs_suite_id_seq_idx;
create index on runs (project_id, ran_at, seq);
create index on runs (suite_id, ran_at, seq);

alter table checked_runs add column ran_at bigint;
update checked_runs own set ran_at = coalesce(
  (select ran_at from runs where id = own.run_id),
  -- A deleted run keeps its place after those that arrived before it.
  (select max(runs.ran_at) from checked_runs other join runs on runs.id = other.run_id
    where other.check_id = own.check_id and other.run_number < own.run_number),
  0);
alter table checked_runs alter column ran_at set not null;
`;
