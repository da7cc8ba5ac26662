import * as z from "zod";
import type { JsonObject } from "../../core/json.js";
import type { ServerConnection } from "../../core/server.js";
import type { ToolResult } from "../../core/tools.js";
import type { WidgetAction, WidgetAssertion } from "../../core/widgets.js";
import type { AuthoredCheck, StepCheck } from "../../grading/scorers.js";
import type { StateExpectation } from "../../grading/state-checks.js";
import type { StepTraits } from "../../grading/step-traits.js";
import type { SuiteFault } from "../findings.js";

/** How a step names one of `target.servers`. */
export interface ServerReference {
  serverName: string;
  serverId?: string;
}

/** A tool call that a step makes with no model. */
export interface DirectCall extends ServerReference {
  toolName: string;
  arguments: JsonObject;
  approval?: "approve" | "deny";
  renderTimeoutMs?: number;
  save?: StateExpectation["save"];
}

/** A request for something other than a tool, such as a resource. It must not change the server. */
export interface DirectRead extends ServerReference {
  method: string;
  params: JsonObject;
  /** A rejection with a numeric `code` is the server's answer; any other is a lost connection. */
  send(connection: ServerConnection, signal: AbortSignal): Promise<ToolResult>;
}

/** What the engine does for a step. Each method writes into the transcript, and charges the iteration's clock. */
export interface StepRunner {
  /** Sends a user's message, and lets the model work until it answers. */
  prompt(text: string): Promise<void>;
  /** As `prompt`, with the messages that the server gives for `request`, each a content block with its `role`. */
  promptFromServer(request: DirectRead): Promise<void>;
  callTool(call: DirectCall): Promise<void>;
  /** The transcript shows it as a call to `method`, so assertions on results read it. */
  read(request: DirectRead): Promise<void>;
  actOnWidget(toolName: string, action: WidgetAction): Promise<void>;
  checkWidget(assertion: WidgetAssertion): Promise<void>;
}

/** What the rest of the product knows about a kind of step, whose fields are `S`. */
export interface StepBehaviour<S> {
  traits: Omit<StepTraits, "kind">;
  /** Rules that span several values. The step is as written, so any value may have the wrong type. */
  rules?(step: JsonObject): SuiteFault[];
  /** What keeps a valid step from being run, worded to follow `Case "id"`. */
  problem?(step: S, testCase: { isNegativeTest: boolean }): string | undefined;
  /** The server that it addresses. */
  server?(step: S): ServerReference;
  /** The tool that it calls with no model. */
  call?(step: S): DirectCall;
  /** The values that it takes from the result of its call. */
  saves?(step: S): StateExpectation["save"];
  /** What it says to the model, for estimates of cost. */
  says?(step: S): string;
  assertion?(step: S): AuthoredCheck["assertion"];
  /** Present when the step can fail by itself. */
  check?(step: S): Omit<StepCheck, "step" | "pointer"> | undefined;
  /** How it is performed. `undefined` when grading the transcript is all that it takes. */
  action(step: S): ((runner: StepRunner) => Promise<void>) | undefined;
}

const id = z.string().describe("Unique within its case.");

type Schema<Kind extends string, Shape extends z.ZodRawShape> = z.ZodObject<
  { id: typeof id; kind: z.ZodLiteral<Kind> } & Shape,
  z.core.$strict
>;

export interface StepDefinition<Kind extends string, Shape extends z.ZodRawShape>
  extends StepBehaviour<z.output<Schema<Kind, Shape>>> {
  kind: Kind;
  fields: Shape;
}

export function defineStep<const Kind extends string, Shape extends z.ZodRawShape>(
  source: StepDefinition<Kind, Shape>,
): StepDefinition<Kind, Shape> & { schema: Schema<Kind, Shape> } {
  return { ...source, schema: z.strictObject({ id, kind: z.literal(source.kind), ...source.fields }) };
}
