/** What the columns mean is in `tables.ts`. */
export const FORMS = `
create table form_receipts (
  id text primary key,
  user_id text not null references users,
  created_at bigint not null default now_ms(),
  location text,
  notice text,
  sealed_secret text,
  sends int not null default 1,
  showings int not null default 0
);
`;
