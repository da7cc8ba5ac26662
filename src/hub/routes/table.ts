import type { ApiRoute } from "../http/route.js";
import { ADMIN_PAGES } from "../pages/admin/pages.js";
import { AUTHORIZE_PAGES } from "../pages/authorize.js";
import { DASHBOARD_PAGES } from "../pages/dashboard.js";
import { SIGN_IN_PAGES } from "../pages/sign-in.js";
import { CHECK_ROUTES } from "./checks.js";
import { COMPARE_ROUTES } from "./compare.js";
import { INGEST_ROUTES } from "./ingest.js";
import { KEY_ROUTES } from "./keys.js";
import { LAUNCH_ROUTES } from "./launch.js";
import { LEASE_ROUTES } from "./leases.js";
import { LOGIN_ROUTES } from "./login.js";
import { MEMBER_ROUTES } from "./members.js";
import { metaRoutes } from "./meta.js";
import { PROJECT_ROUTES } from "./projects.js";
import { RUN_ROUTES } from "./runs.js";
import { SERVER_ROUTES } from "./servers.js";
import { SUITE_ROUTES } from "./suites.js";
import { USAGE_ROUTES } from "./usage.js";
import { USER_ROUTES } from "./users.js";
import { WAIVER_ROUTES } from "./waivers.js";

/** Everything that the hub answers. Of two that match a request, the earlier one does. */
export const ROUTES: readonly ApiRoute[] = [
  ...metaRoutes(() => ROUTES),
  ...LOGIN_ROUTES,
  ...USER_ROUTES,
  ...KEY_ROUTES,
  ...PROJECT_ROUTES,
  ...MEMBER_ROUTES,
  ...SERVER_ROUTES,
  ...SUITE_ROUTES,
  ...RUN_ROUTES,
  ...WAIVER_ROUTES,
  ...COMPARE_ROUTES,
  ...LAUNCH_ROUTES,
  ...CHECK_ROUTES,
  ...INGEST_ROUTES,
  ...LEASE_ROUTES,
  ...USAGE_ROUTES,
  ...SIGN_IN_PAGES,
  ...AUTHORIZE_PAGES,
  ...DASHBOARD_PAGES,
  ...ADMIN_PAGES,
];
