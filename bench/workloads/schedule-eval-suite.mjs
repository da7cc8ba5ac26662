import { evalSuite } from "../contestants/eval-suite.mjs";
import { C } from "../harness/jobs.mjs";
import { shape } from "../harness/patterns.mjs";

export default shape("C as code: 20 cases × 5, 300 ms a model call", C, {
  ours: [{ ...evalSuite("independent"), faster: 3 }],
});
