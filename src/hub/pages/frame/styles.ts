import { STYLES } from "../../../report/views/styles.js";
import { TOOL_CHANGE_STYLES } from "../../../report/views/tool-changes.js";
import { RUN_STYLES } from "../runs/run-styles.js";
import { TREND_STYLES } from "../suites/trend-styles.js";
import { DASHBOARD_STYLES } from "./dashboard-styles.js";
import { FORM_STYLES } from "./form-styles.js";

export const PAGE_STYLES = `${STYLES}
main.narrow { max-width: 26rem; padding-top: 12vh; }
.narrow h1 { margin: 0 0 1rem; font-size: 1.4rem; }
.narrow .card { margin-top: .75rem; padding: 1.25rem; }
.narrow label { display: block; margin-bottom: .9rem; font-weight: 600; }
.narrow input { display: block; width: 100%; margin-top: .25rem; padding: .5rem .6rem; border: 1px solid var(--muted);
  border-radius: 6px; background: var(--card); color: inherit; font: inherit; font-weight: 400; }
.narrow button { margin: .5rem .5rem 0 0; }
button, .button { padding: .45rem 1.1rem; border: 1px solid var(--link); border-radius: 6px;
  background: var(--link); color: var(--card); font: inherit; font-weight: 600; text-decoration: none; white-space: nowrap; cursor: pointer; }
button.quiet, .button.quiet { background: none; color: var(--link); }
button:focus-visible { outline-offset: 2px; }
${TOOL_CHANGE_STYLES}${RUN_STYLES}${DASHBOARD_STYLES}${TREND_STYLES}${FORM_STYLES}`;
