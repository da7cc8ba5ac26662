import * as z from "zod";
import { API_PREFIX, stored } from "../../cloud/wire/common.js";
import type { JsonObject } from "../../core/json.js";
import { VERSION } from "../../core/version.js";
import { ApiError } from "../http/errors.js";
import { openApiDocument } from "../http/openapi.js";
import { type ApiRoute, route } from "../http/route.js";

export function metaRoutes(allRoutes: () => readonly ApiRoute[]): ApiRoute[] {
  let document: JsonObject | undefined;
  const health = ["/health", `${API_PREFIX}/health`].map((path) =>
    route({
      method: "GET",
      path,
      summary: "Whether the hub can reach its database and write to it; 503 with the cause if not",
      access: "public",
      reply: z.object({ status: z.literal("ok"), version: z.string() }),
      async handle({ hub }) {
        const fault = await hub.checkHealth();
        if (fault) throw new ApiError("INTERNAL_ERROR", fault, undefined, 503);
        return { status: "ok" as const, version: VERSION };
      },
    }),
  );
  return [
    ...health,
    route({
      method: "GET",
      path: `${API_PREFIX}/openapi.json`,
      summary: "This document",
      access: "public",
      reply: stored<JsonObject>("OpenAPI 3.1"),
      handle: async () => (document ??= openApiDocument(allRoutes())),
    }),
  ];
}
