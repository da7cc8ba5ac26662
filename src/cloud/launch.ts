import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type HubClient, path } from "./client.js";
import { HubError } from "./errors.js";
import * as wire from "./wire/launch.js";
import { type Suite, type SuiteTexts, suiteFromFileReply } from "./wire/suites.js";

const STORE_ATTEMPTS = 6;

export type GroupLaunchOptions = Omit<wire.LaunchGroupRequest, "suiteId" | "sourceHash">;
export type LaunchedGroup = Omit<wire.LaunchGroupReply, "runGroupId"> & { suite: Suite; runGroupId?: string };

/** Starts one run for each target, of the suite exactly as it was read. */
export async function launch(
  client: HubClient,
  suite: Suite,
  options: GroupLaunchOptions,
): Promise<LaunchedGroup> {
  // A key of its own lets a launch whose reply was lost be sent again, and matches no earlier run.
  const { targets, idempotencyKey = randomUUID(), ...rest } = options;
  const shared = { ...rest, idempotencyKey, suiteId: suite.id, sourceHash: suite.sourceHash ?? undefined };
  const project = path`/projects/${suite.projectId}`;
  if (targets.length > 1) {
    const request = { body: { ...shared, targets }, retry: true };
    return {
      suite,
      ...(await client.send("POST", `${project}/eval-run-groups`, wire.launchGroupReply, request)),
    };
  }
  const request = { body: { ...shared, ...targets[0] }, retry: true };
  const reply = await client.send("POST", `${project}/eval-runs`, wire.launchRunReply, request);
  const { status: runStatus, suiteId: _suiteId, ...started } = reply;
  const target = { status: "started" as const, ...started, runStatus };
  return { suite, outcome: "started", startedCount: 1, failedCount: 0, targets: [target] };
}

/** Stores a suite file and runs it. If another job stores its own version in between, this one is stored again. */
export async function launchFile(
  client: HubClient,
  projectId: string,
  body: SuiteTexts & { file?: string },
  options: GroupLaunchOptions,
): Promise<LaunchedGroup> {
  const keyed = { ...options, idempotencyKey: options.idempotencyKey ?? randomUUID() };
  for (let attempt = 1; ; attempt++) {
    const route = path`/projects/${projectId}/eval-suites/from-file`;
    const { suite } = await client.send("POST", route, suiteFromFileReply, { body, retry: true });
    try {
      return await launch(client, suite, keyed);
    } catch (error) {
      if (attempt === STORE_ATTEMPTS || !(error instanceof HubError) || error.code !== "CONFLICT")
        throw error;
      await sleep(Math.random() * 25 * 2 ** attempt);
    }
  }
}
