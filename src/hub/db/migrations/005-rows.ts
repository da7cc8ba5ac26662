/** What the columns mean is in `tables.ts`. */
export const ROWS = `
alter table suites add column tables json not null default '{}';
alter table run_details add column suite_tables json not null default '{}';
alter table iterations add column table_row json;

alter table runs
  add column may_grow boolean not null default false,
  add column uncounted_passed int not null default 0,
  add column uncounted_failed int not null default 0;
`;
