// The only module of the engine that other folders import.

export { dryRun, estimate } from "./dry-run.js";
export { ISSUE_OF_FAILURE, Issues, STOPPING } from "./issues.js";
export { Conversation, type ConversationIo } from "./iteration/conversation.js";
export { askJudge } from "./iteration/judging.js";
export { StateWatch } from "./iteration/state-watch.js";
export { hashedTools } from "./lane.js";
export { allEnded, BaseLane, type LaneServer } from "./lanes/base-lane.js";
export { LanePlace } from "./lanes/lane-place.js";
export { type LaneLayout, layoutOf, unusedFixture, usesLaneFolder, widthOf } from "./lanes/layout.js";
export { LanePool } from "./lanes/pool.js";
export { Slots } from "./lanes/slots.js";
export { type CasePlan, columnIdOf, JUDGE_THRESHOLD } from "./plan/case-plan.js";
export { checkBindings, checkOptions } from "./plan/check-options.js";
export { checkPrices, type Plan, planRun, routesOf } from "./plan/plan.js";
export { frameFinder, keyOf, recordedPlan } from "./plan/recorded-plan.js";
export { countIterations, planCaseWithRows, planOfIteration, rowPlansOf } from "./plan/row-plan.js";
export { selectCases } from "./plan/selection.js";
export { planAfter } from "./plan/with-values.js";
export { fitsStoredRun } from "./regrade/fit.js";
export { recordedCaseKey } from "./regrade/pairing.js";
export { regradePlan } from "./regrade/regrade.js";
export { prepareWholeCopy } from "./regrade/whole-copy.js";
export { readEarlier } from "./resume.js";
export { runPlan } from "./run.js";
export {
  checkCredentials,
  type EarlierWork,
  type Parts,
  type RunContext,
  setUp,
} from "./setup/context.js";
export { resolveHubConnection } from "./setup/hosted.js";
export {
  freeInference,
  type Inference,
  incompleteRecording,
  type OpenModel,
  openInference,
  paidInference,
  updateFacts,
  withRecordings,
} from "./setup/inference.js";
export { OfferedModel, setupWith } from "./setup/offer.js";
export { blockReason, checkPolicy, snapshotPolicy } from "./setup/policy.js";
export { redactedSetupError, redactorFor } from "./setup/run-secrets.js";
export { ToolLists } from "./setup/tool-lists.js";
export { Toolbox } from "./setup/toolbox.js";
export { argumentSchemasOf } from "./variants/overlay.js";
export { addVariants, casesInAllWordings, planUnder, runWithVariants } from "./variants/run-variants.js";
