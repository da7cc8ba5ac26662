import { join } from "node:path";
import { expect, test } from "vitest";
import { ciMetadataOf } from "../../src/cloud/ci.js";
import { workspace } from "../support/command.js";

test.each([
  ["pull_request", "event.json", "head"],
  ["pull_request", "marked.json", "head"],
  ["pull_request", "absent.json", "merge"],
  ["pull_request_target", "event.json", "merge"],
])("on %s with %s, the commit is the %s", (event, file, commitSha) => {
  const text = JSON.stringify({ pull_request: { head: { sha: "head" } } });
  const folder = workspace({ "event.json": text, "marked.json": `\ufeff${text}\r\n` });
  const env = {
    GITHUB_ACTIONS: "true",
    GITHUB_SHA: "merge",
    GITHUB_REF_NAME: "7/merge",
    GITHUB_HEAD_REF: "fix",
  };
  const detected = ciMetadataOf({
    ...env,
    GITHUB_EVENT_NAME: event,
    GITHUB_EVENT_PATH: join(folder, file),
  });
  expect(detected).toMatchObject({ commitSha, branch: "fix" });
});

test.each([
  ["pull_request_review", false, { commitSha: "head", branch: "fix" }],
  ["pull_request", true, { commitSha: "own", branch: "main" }],
])("on %s, with merged %s, the revision is %j", (event, merged, revision) => {
  const pull_request = { merged, head: { sha: "head", ref: "fix" }, base: { ref: "main" } };
  const detected = ciMetadataOf({
    ...{ GITHUB_ACTIONS: "true", GITHUB_SHA: "own", GITHUB_REF_NAME: "7/merge", GITHUB_EVENT_NAME: event },
    GITHUB_EVENT_PATH: join(workspace({ "event.json": { pull_request } }), "event.json"),
  });
  expect(detected).toMatchObject(revision);
});

test.each([
  ["ada/jars", "ada:main"],
  ["acme/jars", "main"],
])("a pull request from main of %s is on the branch %s", (from, branch) => {
  const head = { sha: "head", ref: "main", label: `${from.split("/")[0]}:main`, repo: { full_name: from } };
  const pull_request = { head, base: { ref: "release", repo: { full_name: "acme/jars" } } };
  const path = join(workspace({ "event.json": { pull_request } }), "event.json");
  const env = { GITHUB_ACTIONS: "true", GITHUB_EVENT_NAME: "pull_request", GITHUB_EVENT_PATH: path };
  expect(ciMetadataOf(env).branch).toBe(branch);
});

test.each([
  ["GITLAB_CI=true CI_COMMIT_SHA=a CI_MERGE_REQUEST_SOURCE_BRANCH_SHA= CI_COMMIT_BRANCH=main", "a", "main"],
  ["GITLAB_CI=true CI_COMMIT_SHA=a CI_MERGE_REQUEST_SOURCE_BRANCH_SHA=b", "b", undefined],
  ["CIRCLECI=true CIRCLE_SHA1=a CIRCLE_BRANCH=fix", "a", "fix"],
  ["BUILDKITE=true BUILDKITE_COMMIT=a BUILDKITE_BRANCH=main", "a", "main"],
  ["BUILDKITE=true BUILDKITE_COMMIT=HEAD BUILDKITE_BRANCH=main", undefined, "main"],
  ["JENKINS_URL=x GIT_COMMIT=a BRANCH_NAME=PR-7 CHANGE_BRANCH=fix", "a", "fix"],
  ["JENKINS_URL=x GIT_COMMIT=a GIT_BRANCH=origin/fix/lids", "a", "fix/lids"],
  ["VERCEL=1 VERCEL_GIT_COMMIT_SHA=a VERCEL_GIT_COMMIT_REF=fix", "a", "fix"],
  ["NETLIFY=true COMMIT_REF=a BRANCH=pull/7/head HEAD=fix", "a", "fix"],
])("%s is commit %s on %s", (variables, commitSha, branch) => {
  const detected = ciMetadataOf(Object.fromEntries(variables.split(" ").map((each) => each.split("="))));
  expect([detected.commitSha, detected.branch]).toEqual([commitSha, branch]);
});
