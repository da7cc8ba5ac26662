import type { ApiRoute } from "../../http/route.js";
import { ACCOUNT_PAGES } from "./account.js";
import { MEMBER_PAGES } from "./members.js";
import { PEOPLE_PAGES } from "./people.js";
import { PERSON_PAGES } from "./person.js";
import { PROJECT_PAGES } from "./projects.js";

export const ADMIN_PAGES: ApiRoute[] = [
  ...ACCOUNT_PAGES,
  ...PEOPLE_PAGES,
  ...PERSON_PAGES,
  ...PROJECT_PAGES,
  ...MEMBER_PAGES,
];
