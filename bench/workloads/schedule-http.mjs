import { command, isolatedCommand } from "../contestants/entries.mjs";
import { C } from "../harness/jobs.mjs";
import { shape } from "../harness/patterns.mjs";

export default shape(
  "C over HTTP: the server is up already",
  { ...C, server: { http: true } },
  { ours: [command(), { ...isolatedCommand("independent"), faster: 4 }] },
);
