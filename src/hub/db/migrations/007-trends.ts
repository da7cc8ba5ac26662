/**
 * What the columns mean is in `trend-tables.ts`. SQL cannot look into a report, so a row without `ran_at` is
 * summed up again from its run when it is first read.
 */
export const TRENDS = `
alter table run_models
  add column variant text not null default '',
  add column ran_at bigint,
  add column result text,
  add column unmeasured integer not null default 0,
  add column setup json not null default '{}',
  add column cases json not null default '[]',
  drop constraint run_models_pkey,
  add primary key (run_id, model, variant);
`;
