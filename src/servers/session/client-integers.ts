// The protocol client checks greetings and questions against schemas that take no `bigint`.
import { mask, rounded } from "../../core/exact-json.js";
import { isObject, type JsonObject, mapValues, nestsTooDeep } from "../../core/json.js";

const GREETINGS: readonly unknown[] = ["initialize", "server/discover"];

function mapObjects(object: JsonObject, map: (value: JsonObject) => unknown): JsonObject {
  return mapValues(object, (value) => (isObject(value) ? map(value) : value));
}

/** A form's default may go back in the answer, so it passes as masked text. The other numbers are not used. */
export function requestForClient(request: JsonObject): JsonObject {
  const { params } = request;
  const form = isObject(params) && params.requestedSchema;
  if (!isObject(params) || !isObject(form) || !isObject(form.properties)) return rounded(request);
  const properties = mapObjects(form.properties, (field) =>
    typeof field.default === "bigint" ? { type: "string", default: mask(field.default) } : field,
  );
  return rounded({ ...request, params: { ...params, requestedSchema: { ...form, properties } } });
}

/** The results of calls and lists pass as they are. */
export function responseForClient(method: unknown, response: JsonObject): JsonObject {
  const { result } = response;
  if (GREETINGS.includes(method)) return nestsTooDeep(response) ? response : rounded(response);
  if (!isObject(result) || !isObject(result.inputRequests) || nestsTooDeep(result)) return response;
  return {
    ...response,
    result: { ...result, inputRequests: mapObjects(result.inputRequests, requestForClient) },
  };
}
