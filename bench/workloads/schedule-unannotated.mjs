import { isolatedCommand, promptfoo } from "../contestants/entries.mjs";
import { shape } from "../harness/patterns.mjs";
import { UNANNOTATED } from "./shape-unannotated.mjs";

export default shape("100 cases × 1, no annotations: 300 ms a model call", UNANNOTATED, {
  ours: [{ ...isolatedCommand("independent"), faster: 4 }],
  peer: promptfoo(),
});
