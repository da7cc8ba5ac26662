import type { Redactor } from "../../core/redact.js";
import type { Tools } from "../../grading/evidence.js";
import type { Attempt } from "../../record/record.js";
import type { WidgetBrowser } from "../../servers/widgets/browser.js";
import type { CasePlan } from "../plan/case-plan.js";
import { Conversation, type ConversationInput } from "./conversation.js";
import { WidgetStage } from "./widget-stage.js";

/** Takes a case through its steps and gives the transcript. It reaches the model and the servers only through `io`. */
export type Driver = (
  input: ConversationInput & { plan: CasePlan },
) => Promise<Omit<Attempt, "interference"> & { tools: Tools }>;

/** The product's own agent loop. */
export function agentLoop(browser: WidgetBrowser | undefined, redactor: Redactor): Driver {
  return async (input) => {
    const conversation = new Conversation(input);
    const widgets =
      browser && input.plan.scorers.needsWidgets ? new WidgetStage(browser, conversation, input) : undefined;
    await conversation.run(widgets);
    const screenshot = await widgets?.close(redactor);
    const { entries, tools, elapsedMs, interruption, earlyEnd, cleanUpError, verifyStarts } = conversation;
    return { entries, tools, elapsedMs, interruption, earlyEnd, cleanUpError, verifyStarts, screenshot };
  };
}
