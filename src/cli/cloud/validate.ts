import { path } from "../../cloud/client.js";
import { findServer, listServers, serverKeyOf } from "../../cloud/servers.js";
import { serverTools } from "../../cloud/wire/servers.js";
import { didYouMean } from "../../core/text.js";
import { requiredBy } from "../../grading/scorers.js";
import { checksOf, directCallsOf, serverNameOf } from "../../suite/case-steps.js";
import type { ResolvedCase, ResolvedSuite } from "../../suite/types.js";
import { type CloudFlags, connectToProject } from "./connection.js";

interface ProjectFinding {
  code: "SERVER_NOT_REGISTERED" | "TOOL_NOT_FOUND";
  pointer: string;
  message: string;
}

export interface ProjectValidation {
  project: { id: string; name: string };
  /** The suite's servers that are registered, with how many tools each has. */
  targets: { id: string; name: string; tools: number }[];
  valid: boolean;
  findings: ProjectFinding[];
}

function missingTool(
  toolName: string,
  tools: readonly string[],
  owner: string,
  pointer: string,
): ProjectFinding[] {
  if (tools.includes(toolName)) return [];
  return [
    { code: "TOOL_NOT_FOUND", pointer, message: `${owner} "${toolName}".${didYouMean(toolName, tools)}` },
  ];
}

/** The tools that a case calls itself, and those without which it cannot pass. */
function findingsOf(
  suite: ResolvedSuite,
  testCase: ResolvedCase,
  tools: Map<string, string[]>,
): ProjectFinding[] {
  const calls = directCallsOf(testCase).flatMap((step) => {
    const server = serverNameOf(suite, step);
    const pointer = `${step.pointer}.toolName`;
    return missingTool(step.toolName, tools.get(server) ?? [], `The target "${server}" has no tool`, pointer);
  });
  const all = [...tools.values()].flat();
  const expected = checksOf(testCase).flatMap(({ assertion, pointer }) =>
    requiredBy(assertion).flatMap((toolName) =>
      missingTool(toolName, all, "No server has the tool", pointer),
    ),
  );
  return [...calls, ...expected];
}

/** Holds a suite against the tools that the project's servers have now. It throws if one cannot be asked. */
export async function validateInProject(suite: ResolvedSuite, flags: CloudFlags): Promise<ProjectValidation> {
  const { client, project } = await connectToProject(flags);
  const registered = await listServers(client, project.id);
  const findings: ProjectFinding[] = [];
  const targets: ProjectValidation["targets"] = [];
  const tools = new Map<string, string[]>();
  const isOnly = suite.target.isImplied && registered.length === 1;
  const refs = isOnly ? registered : (suite.target.servers ?? []);
  if (refs.length === 0)
    findings.push({
      code: "SERVER_NOT_REGISTERED",
      pointer: "target",
      message: "List the servers in target.servers.",
    });
  for (const [index, ref] of refs.entries()) {
    const server = findServer(registered, ref);
    if (!server) {
      const message = `The project has no server "${serverKeyOf(ref)}". Add it with \`mcp-verdict cloud projects servers add\`.`;
      findings.push({ code: "SERVER_NOT_REGISTERED", pointer: `target.servers[${index}].name`, message });
      continue;
    }
    const route = path`/projects/${project.id}/servers/${server.id}/list-tools`;
    const { toolNames } = await client.send("POST", route, serverTools);
    tools.set(ref.name.trim(), toolNames);
    targets.push({ id: server.id, name: server.name, tools: toolNames.length });
  }
  // With a server missing, no tool can be said to be.
  const all =
    findings.length > 0
      ? findings
      : suite.enabledCases.flatMap((each) =>
          findingsOf({ ...suite, target: { servers: refs } }, each, tools),
        );
  return { project: { id: project.id, name: project.name }, targets, valid: all.length === 0, findings: all };
}
