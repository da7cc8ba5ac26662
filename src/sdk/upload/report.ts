import { type CiMetadata, ciMetadataOf } from "../../cloud/ci.js";
import { messageOf, usageError } from "../../core/errors.js";
import type { FinishedRun } from "../evals/types.js";
import { learnEnvironment } from "../secrets.js";
import type { MCPJamReportingConfig } from "../types.js";
import { warn, warnOnce } from "../wording.js";
import { destinationOf, NO_ADDRESS } from "./post.js";
import { resultsOfRun } from "./results.js";
import { uploadResults } from "./run.js";
import type { ReportEvalResultsInput, ReportEvalResultsOutput, UploadEvalArtifactInput } from "./types.js";

/**
 * What GitHub Actions, GitLab, CircleCI, Buildkite, Jenkins, Vercel or Netlify says of this job. For a pull
 * request, that is its source branch. Undefined outside one, and with `MCPJAM_CI_AUTODETECT=0`.
 */
export function detectEvalCiMetadata(
  env: Readonly<Record<string, string | undefined>> = process.env,
): CiMetadata | undefined {
  return ciMetadataOf(env);
}

/** Throws the error if `strict` is set, and else warns of it. */
export function excuse(error: unknown, { strict }: MCPJamReportingConfig): null {
  if (strict) throw error;
  const message = messageOf(error);
  if (message === NO_ADDRESS) warnOnce(message);
  else warn(`The results were not uploaded. ${message}`);
  return null;
}

/** Uploads one run, and gives the hub's verdict on it. Throws `EvalReportingError` if that fails. */
export function reportEvalResults(input: ReportEvalResultsInput): Promise<ReportEvalResultsOutput> {
  return uploadResults(input, input.results);
}

/** As `reportEvalResults`, but a failure is a warning and gives null, unless `strict` is set. */
export function reportEvalResultsSafely(
  input: ReportEvalResultsInput,
): Promise<ReportEvalResultsOutput | null> {
  return reportEvalResults(input).catch((error: unknown) => excuse(error, input));
}

/** Uploads the report of a test runner as one run. It fails as `reportEvalResults` does, and on a malformed artifact. */
export async function uploadEvalArtifact(input: UploadEvalArtifactInput): Promise<ReportEvalResultsOutput> {
  const { artifact, format, customParser } = input;
  if (format === "custom") {
    if (!customParser)
      throw usageError(
        "The format custom needs a customParser.",
        "Give a function that returns the results.",
      );
    return uploadResults(input, customParser(artifact));
  }
  const { readArtifact } = await import("../../cloud/artifacts/read.js");
  return uploadResults({ framework: format, ...input }, await readArtifact(artifact, format, "The artifact"));
}

/** What a run of `EvalTest` or `EvalSuite` does by itself, when there is a key. */
export async function uploadFinished({ suiteName, mcpjam, tests }: FinishedRun): Promise<void> {
  const { apiKey, address } = destinationOf(mcpjam);
  if (mcpjam.enabled === false || !apiKey) return;
  // Such a key is often there for another tool, so this alone is no reason to do the work of an upload.
  if (!address && !mcpjam.strict) return warnOnce(NO_ADDRESS);
  try {
    learnEnvironment();
    const results = tests.flatMap(({ config, result }) => {
      const { expectedToolCalls, isNegativeTest, expectedOutput } = config;
      const { failOnToolError } = mcpjam;
      return resultsOfRun(result, { expectedToolCalls, isNegativeTest, expectedOutput, failOnToolError });
    });
    const head = {
      ...mcpjam,
      suiteName: mcpjam.suiteName ?? suiteName,
      framework: mcpjam.framework ?? "mcp-verdict",
    };
    await uploadResults(head, results);
  } catch (error) {
    excuse(error, mcpjam);
  }
}
