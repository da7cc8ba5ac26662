import { hash } from "node:crypto";
import type { ComponentChildren } from "preact";
import { renderToString } from "preact-render-to-string";
import type { ApiError } from "../../http/errors.js";
import { PAGE_STYLES } from "./styles.js";

export const SIGN_IN_PATH = "/sign-in";

const STYLE_HASH = hash("sha256", PAGE_STYLES, "base64");

export interface PageOptions {
  status?: number;
  /** Another origin to which a form on the page may lead. */
  formTarget?: string;
  /** The one script that the page may run. It may ask the hub, and nothing else. */
  script?: string;
}

/** A page that loads nothing and cannot be framed. */
export function htmlResponse(
  title: string,
  body: ComponentChildren,
  { status, formTarget = "", script }: PageOptions = {},
): Response {
  const html = renderToString(
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>{`${title} · mcp-verdict`}</title>
        <style dangerouslySetInnerHTML={{ __html: PAGE_STYLES }} />
      </head>
      <body>
        {body}
        {script && <script type="module" dangerouslySetInnerHTML={{ __html: script }} />}
      </body>
    </html>,
  );
  const scripts = script
    ? `script-src 'sha256-${hash("sha256", script, "base64")}'; connect-src 'self'; `
    : "";
  const policy =
    `default-src 'none'; ${scripts}style-src 'sha256-${STYLE_HASH}'; img-src data:; base-uri 'none'; frame-ancestors 'none'; form-action 'self' ${formTarget}`.trim();
  const headers = { "content-type": "text/html; charset=utf-8", "content-security-policy": policy };
  return new Response(`<!doctype html>\n${html}`, { status, headers });
}

/** A single form or message. */
export function page(title: string, content: ComponentChildren, options?: PageOptions): Response {
  const body = (
    <main class="narrow">
      <p class="muted">mcp-verdict hub</p>
      <h1>{title}</h1>
      {content}
    </main>
  );
  return htmlResponse(title, body, options);
}

export function redirect(location: string, headers: Record<string, string> = {}, status = 303): Response {
  return new Response(null, { status, headers: { location, ...headers } });
}

/** No page makes such an address, so a validator's words for it would help nobody. */
function plainMessage({ message, details }: ApiError): string {
  if (!Array.isArray(details?.problems)) return message;
  const names = new Set(details.problems.map((problem) => (problem as { pointer: string }).pointer));
  return `This address is damaged or incomplete (${[...names].join(", ")}). Go back, and follow the link again.`;
}

export function errorPage(error: ApiError, request: Request): Response {
  const { code, status } = error;
  if (code !== "UNAUTHORIZED") {
    const content = (
      <>
        <p class="callout">{plainMessage(error)}</p>
        <a href="/">Go to your suites</a>
      </>
    );
    return page("That did not work", content, { status });
  }
  const { pathname, search } = new URL(request.url);
  const next = request.method === "GET" ? pathname + search : "/";
  return redirect(`${SIGN_IN_PATH}?${new URLSearchParams({ next })}`);
}
