import type { App } from "../../src/hub/http/app.js";

export const ORIGIN = "http://localhost";

const unescaped = (html: string) =>
  html.replaceAll("&quot;", '"').replaceAll("&lt;", "<").replaceAll("&amp;", "&");

/** A browser without a socket: it keeps its cookie and follows the hub's redirects. */
export function browserOf(app: App, cookie = "") {
  async function go(path: string, fields?: Record<string, string>, origin: string | null = ORIGIN) {
    const reply = await app(
      new Request(ORIGIN + path, {
        headers: { cookie, ...(fields && origin && { origin }) },
        ...(fields && { method: "POST", body: new URLSearchParams(fields) }),
      }),
    );
    cookie = reply.headers.get("set-cookie")?.split(";")[0] ?? cookie;
    const location = reply.headers.get("location");
    if (location?.startsWith("/")) return go(location, reply.status === 307 ? fields : undefined, origin);
    const html = (await reply.text()).replace(/<style>.*?<\/style>/s, "");
    const text = unescaped(html.replace(/<[^>]*>/g, " ")).replace(/ +/g, " ");
    /** The first form whose path ends so. `send` adds what was typed to its hidden fields. */
    const form = (ending: string) => {
      const [whole, action] = [...html.matchAll(/<form[^>]* action="([^"]*)".*?<\/form>/gs)].find(
        ([, each]) => each.split("?")[0].endsWith(ending),
      );
      const hidden = [...whole.matchAll(/type="hidden" name="(\w+)" value="([^"]*)"/g)];
      const own = Object.fromEntries(hidden.map(([, name, value]) => [name, unescaped(value)]));
      const send = (typed = {}, by = go) => by(unescaped(action), { ...own, ...typed });
      return { action: unescaped(action), hidden: own, send };
    };
    return { path, status: reply.status, headers: reply.headers, location, html, text, form };
  }
  return Object.assign(go, { through: (other: App) => browserOf(other, cookie) });
}

export async function signedIn(app: App, credential: Record<string, string>) {
  const browser = browserOf(app);
  await browser("/sign-in", credential);
  return browser;
}
