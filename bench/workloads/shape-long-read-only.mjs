import { shape } from "../harness/patterns.mjs";
import { LONG } from "./schedule-long.mjs";

export default shape("Long conversations, no tool writes: 5 cases × 5, on a server that only reads", {
  ...LONG,
  server: { ...LONG.server, readOnly: true },
});
