import { type CloudId, HUB_CLOUDS_VARIABLE } from "../../core/cloud-variables.js";
import type { InferenceOptions, Route } from "../route.js";
import { cloudReader, keyForCloudModel } from "./settings.js";

/** What a cloud's model lacks, as far as that shows without the cloud's library. */
export function cloudLack(
  cloud: CloudId,
  route: Route,
  inference: InferenceOptions,
): [what: string, fix: string] | undefined {
  const read = cloudReader(cloud, inference);
  const key = keyForCloudModel(route, inference);
  // A cloud's library falls back on the machine's own identity, so it is not loaded unless that was allowed.
  if (!key && !inference.clouds?.[cloud]) {
    return [
      `credentials for ${cloud}`,
      route.audience === "hub"
        ? `A hub calls a cloud as its own machine only if its admin lists it: ${HUB_CLOUDS_VARIABLE}=${cloud}.`
        : `Give inference.clouds.${cloud} that cloud's variables, such as process.env.`,
    ];
  }
  const hasAddress =
    inference.baseUrls?.azure?.trim() || read("AZURE_OPENAI_ENDPOINT", "AZURE_RESOURCE_NAME");
  if (cloud !== "azure" || hasAddress) return undefined;
  return ["the address of its Azure resource", "Set AZURE_OPENAI_ENDPOINT to https://NAME.openai.azure.com."];
}
