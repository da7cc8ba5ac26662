import { toJson } from "../../core/exact-json.js";
import { isObject, type JsonObject } from "../../core/json.js";
import { plural } from "../../core/text.js";
import { parseResource, WIDGET_MIME_TYPE } from "../../servers/widgets/resource.js";
import { type CheckFinding, type ConformanceCheck, violation } from "../conformance/check.js";
import { type AppsCatalog, isUiUri, type ResourceRead } from "./catalog.js";
import { appsMust, isWrongAnswer, judgeEach, type Remark } from "./judge.js";
import { metaRemarks } from "./resource-meta.js";

const HTML_DOCUMENT = /<!doctype\s+html|<html[\s>]/i;

const name = ({ uri }: { uri?: unknown }): string => `Resource ${uri}`;

function mimeTypeOf({ mimeType }: JsonObject): string {
  return mimeType === undefined ? "no MIME type" : `the MIME type ${toJson(mimeType)}`;
}

function surveyReads(
  { reads, tools, resources }: AppsCatalog,
  remarks: (read: ResourceRead) => Iterable<Remark>,
): CheckFinding {
  const gap = reads.find(({ error }) => error)?.error ?? tools.error ?? resources.error;
  return judgeEach({
    subjects: reads,
    name,
    remarks,
    gap,
    none: "No UI resource is listed or named by a tool.",
  });
}

function* contentRemarks({ uri, reply }: ResourceRead): Generator<Remark> {
  if (!reply) return;
  const contents = Array.isArray(reply.contents) ? reply.contents : [];
  const [content] = contents;
  // Stricter than the specification, which neither allows nor forbids a second entry.
  if (contents.length !== 1 || !isObject(content)) {
    const found = contents.length === 1 ? "no object" : plural(contents.length, "entry", "entries");
    return yield { fault: `has ${found} in "contents"; it needs exactly one.` };
  }
  if (content.uri !== uri) yield { fault: `came back with the URI ${toJson(content.uri)}.` };
  if (content.mimeType !== WIDGET_MIME_TYPE)
    yield { fault: `has ${mimeTypeOf(content)}; it must be exactly ${WIDGET_MIME_TYPE}.` };
  const widget = parseResource(uri, [{ ...content, mimeType: WIDGET_MIME_TYPE }]);
  if (typeof widget === "string") yield { fault: "has neither text nor blob." };
  else if (typeof content.text === "string" && typeof content.blob === "string")
    yield { fault: "has both text and blob." };
  else if (!HTML_DOCUMENT.test(widget.html))
    yield { fault: "is not an HTML document: it has no doctype and no <html>." };
}

export const RESOURCE_CHECKS: readonly ConformanceCheck<AppsCatalog>[] = [
  {
    id: "ui-listed-resources-valid",
    category: "resources",
    title: "Listed UI resources have the scheme and the MIME type",
    description:
      "A resource listed with the widget MIME type has a ui:// URI, and a ui:// resource should have that type.",
    spec: appsMust("ui-resource-format"),
    run({ resources, uiResources }) {
      if (resources.error && isWrongAnswer(resources.error)) return violation(resources.error.message);
      return judgeEach({
        subjects: uiResources,
        name,
        *remarks(resource) {
          if (!isUiUri(resource.uri)) yield { fault: "has the MIME type of a widget, but no ui:// URI." };
          if (resource.mimeType !== WIDGET_MIME_TYPE)
            yield { advice: `is listed with ${mimeTypeOf(resource)}; it should be ${WIDGET_MIME_TYPE}.` };
        },
        gap: resources.error,
        none: "No UI resource is listed, which a server is free to leave out.",
      });
    },
  },
  {
    id: "ui-resources-readable",
    category: "resources",
    title: "UI resources can be read",
    description: "resources/read answers for each UI resource that is listed or that a tool names.",
    spec: appsMust("behavior"),
    run: (catalog) =>
      surveyReads(catalog, ({ error }) =>
        error && isWrongAnswer(error) ? [{ fault: `cannot be read. ${error.message}` }] : [],
      ),
  },
  {
    id: "ui-resource-contents-valid",
    category: "resources",
    title: "UI resources are HTML documents",
    description:
      "A UI resource has one content, with its URI, the widget MIME type and HTML in text or blob.",
    spec: appsMust("content-requirements"),
    run: (catalog) => surveyReads(catalog, contentRemarks),
  },
  {
    id: "ui-resource-meta-valid",
    category: "resources",
    title: "UI resources declare their needs correctly",
    description:
      "The csp, permissions, domain and prefersBorder in a UI resource's _meta.ui have the prescribed types.",
    spec: appsMust("ui-resource-format"),
    run(catalog) {
      const listed = new Map(catalog.uiResources.map((resource) => [resource.uri, resource]));
      return surveyReads(catalog, ({ uri, reply }) =>
        [listed.get(uri), reply?.contents]
          .flat()
          .filter(isObject)
          .flatMap((holder) => [...metaRemarks(holder)]),
      );
    },
  },
];
