import type { ApiRoute } from "../http/route.js";
import { KEY_PAGES } from "./keys.js";
import { COMPARE_PAGES } from "./runs/compare.js";
import { ITERATION_PAGES } from "./runs/iteration.js";
import { RUN_PAGES } from "./runs/run.js";
import { SERVER_PAGES } from "./servers.js";
import { HISTORY_PAGES } from "./suites/history.js";
import { HOME_PAGES } from "./suites/home.js";
import { SUITE_PAGES } from "./suites/suite.js";
import { WAIVER_PAGES } from "./waivers.js";

export const DASHBOARD_PAGES: ApiRoute[] = [
  ...HOME_PAGES,
  ...SUITE_PAGES,
  ...HISTORY_PAGES,
  ...RUN_PAGES,
  ...ITERATION_PAGES,
  ...COMPARE_PAGES,
  ...WAIVER_PAGES,
  ...SERVER_PAGES,
  ...KEY_PAGES,
];
