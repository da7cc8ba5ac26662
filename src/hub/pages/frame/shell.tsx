import type { ComponentChildren } from "preact";
import type { Project } from "../../../cloud/wire/accounts.js";
import type { Actor } from "../../auth/actor.js";
import { projectFor, projectsOf } from "../../auth/projects.js";
import type { Context } from "../../http/route.js";
import type { Hub } from "../../hub.js";
import { PageForms } from "./fields.js";
import { LIVE_SCRIPT } from "./live.js";
import { ReceiptNotice, RefusalNotice } from "./notices.js";
import { htmlResponse } from "./page.js";
import { pathIn } from "./paths.js";
import { receiptToShow } from "./receipts.js";
import type { RefusedForm } from "./refusals.js";

const PROJECT_TABS = {
  Suites: "/",
  Waivers: "/waivers",
  Servers: "/servers",
  Members: "/members",
  Keys: "/keys",
};
const ADMIN_TABS = { ...PROJECT_TABS, People: "/people" };
/** The last two are reached from the header's other links. */
const TABS = { ...ADMIN_TABS, Projects: "/projects", Account: "/account" };

export interface Visit {
  hub: Hub;
  request: Request;
  actor: Actor;
  /** Absent for a user who is in none. */
  project: Project | undefined;
  /** The form that was just sent, if it changed nothing. */
  refused?: RefusedForm;
}

/** Of a page that needs no project. */
export type UserContext = Omit<Context<"user", string, { project?: string | undefined }>, "project"> &
  Pick<Visit, "project">;

export type Crumb = [label: string, href?: string];

interface Frame {
  title: string;
  tab?: keyof typeof TABS;
  crumbs?: Crumb[];
  /** The path from which the page keeps itself current. */
  live?: string | false;
}

/** For a page that any user may open: the project that it names, or else one of the user's. */
export async function chosenProject(hub: Hub, actor: Actor, id?: string): Promise<Project | undefined> {
  if (id !== undefined) return projectFor(hub, actor, id, "viewer");
  return projectsOf(hub, actor).orderBy("isDefault", "desc").orderBy("seq").limit(1).executeTakeFirst();
}

/** A page of the dashboard. */
export async function dashboardPage(
  { hub, request, actor, project, refused }: Visit,
  { title, tab = "Suites", crumbs, live }: Frame,
  content: ComponentChildren,
): Promise<Response> {
  const projects = await projectsOf(hub, actor).orderBy("name").execute();
  const receipt = await receiptToShow({ hub, request }, actor.user.id);
  const body = (
    <PageForms.Provider value={{ userId: actor.user.id, refused }}>
      <a class="skip" href="#content">
        Skip to the content
      </a>
      <header class="top">
        <b>mcp-verdict</b>
        {project && (
          <details class="menu" name="menu">
            <summary>
              <span>{project.name}</span>
            </summary>
            <ul class="card" aria-label="Projects">
              {projects.map(({ id, name, role }) => (
                <li key={id}>
                  <a href={pathIn(id, TABS[tab])} aria-current={id === project.id}>
                    {name} <small>{role}</small>
                  </a>
                </li>
              ))}
              <li class="more">
                <a href={pathIn(project.id, TABS.Projects)}>
                  {actor.user.isAdmin ? "Add or rename projects" : "All your projects"}
                </a>
              </li>
            </ul>
          </details>
        )}
        <nav aria-label="Sections">
          {project &&
            Object.entries(actor.user.isAdmin ? ADMIN_TABS : PROJECT_TABS).map(([label, path]) => (
              <a key={label} href={pathIn(project.id, path)} aria-current={label === tab}>
                {label}
              </a>
            ))}
        </nav>
        <form method="post" action="/sign-out">
          <small>{actor.user.email}</small>
          <a href={pathIn(project?.id, TABS.Account)} aria-current={tab === "Account"}>
            Account
          </a>
          <button type="submit" class="plain">
            Sign out
          </button>
        </form>
      </header>
      {live && (
        <p id="stale" class="callout" role="alert" hidden>
          This page could not be brought up to date. Reload it if this stays.
        </p>
      )}
      {(receipt || refused) && (
        // Outside of `main`, which a live page replaces.
        <div class="notices">
          {receipt && <ReceiptNotice {...receipt} />}
          {refused && <RefusalNotice error={refused.error} />}
        </div>
      )}
      <main id="content" class="wide" data-live={live || undefined}>
        {crumbs && (
          <nav class="crumbs" aria-label="Breadcrumb">
            {crumbs.map(([label, href], index) =>
              href ? (
                <a key={index} href={href}>
                  {label}
                </a>
              ) : (
                <span key={index}>{label}</span>
              ),
            )}
          </nav>
        )}
        {content}
      </main>
    </PageForms.Provider>
  );
  return htmlResponse(title, body, { status: refused?.error.status, script: live ? LIVE_SCRIPT : undefined });
}
