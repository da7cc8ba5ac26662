// With most models, Codex takes calls only as a program. Of a call that fails within it, there is no record but what
// the program prints. We never run it: its text and its output tell what it has attempted, or may have.
import { CODEX_PROFILE } from "../servers/profiles/checked.js";
import { type AgentEvent, resourceToolsOf } from "./define.js";

const OWN_FUNCTIONS = ["apply_patch", ...resourceToolsOf(CODEX_PROFILE)];
const NO_SUCH_FUNCTION = /TypeError: tools(?:\??\.([\w$]+)|\[.*?\]) is not a function/g;
const NOT_AN_OBJECT = /tool `(\w+)` expects a JSON object for arguments/g;
/** `tools.name` or `tools["name"]`, with an `await` before it and the start of a literal object or of no argument after it. */
const NAMED =
  /(?<![\w$.])(await\s+)?tools\s*(?:\??\.\s*([\w$]+)|(?:\?\.)?\[\s*["'`]([\w.-]+)["'`]\s*\])(\s*\(\s*[{)])?/g;
/** `tools[name]`, or the whole object as a value. */
const COMPUTED = /(?<![\w$.])tools\s*(?:\?\.)?\[(?!\s*["'`][\w.-]+["'`]\s*\])|[=(,:]\s*tools\s*(?:[;,)}]|$)/m;
const OWN_VARIABLE = /\b(?:const|let|var)\s+tools\b/;
/** The ways to keep an error from ending the program. */
const MAY_SWALLOW = /\b(?:try|async)\b|\.(?:catch|then|allSettled|any|race)\b|\?\.\(/;
const ANY_NAME = "tools[…]";

function refusalsIn(program: string, printed: string, names: readonly string[]): AgentEvent[] {
  // A server's result may hold the same words, so the program must have named the tool.
  const unknown = [...printed.matchAll(NO_SUCH_FUNCTION)].flatMap(([message, name]) =>
    (name ? program.includes(name) : COMPUTED.test(program))
      ? { name: name ?? ANY_NAME, arguments: {}, message }
      : [],
  );
  // This message runs a server's name and a tool's together.
  const bare = (name = ""): string => name.replaceAll("_", "");
  const malformed = [...printed.matchAll(NOT_AN_OBJECT)].flatMap(([message, said]) => {
    const name = names.find((each) => bare(each) === bare(said)) ?? (COMPUTED.test(program) && ANY_NAME);
    return name ? { name, arguments: {}, message } : [];
  });
  return [...unknown, ...malformed].map((refusal) => ({ kind: "refused", ...refusal }));
}

/** The calls that a program made in vain, and those that it may have made without a trace. */
export function attemptsOf(
  program: string,
  printed: string,
  isOffered: (name: string) => boolean,
): AgentEvent[] {
  const uses = [...program.matchAll(NAMED)]
    .map(([, awaited, plain, quoted, literal]) => ({ name: plain ?? quoted ?? "", awaited, literal }))
    .filter(({ name }) => !(OWN_VARIABLE.test(program) && name in Array.prototype));
  const named = uses.map(({ name }) => name);
  const refusals = refusalsIn(program, printed, named);
  const maySwallow = MAY_SWALLOW.test(program);
  // An unknown name throws at once. A call to a known one is dropped if the program ends without waiting for it.
  const doubtful = uses.filter(({ name, awaited, literal }) =>
    isOffered(name) ? !awaited || (maySwallow && !literal) : maySwallow && !OWN_FUNCTIONS.includes(name),
  );
  const isUnexplained = refusals.length === 0 && /TypeError: .* is not a function/.test(printed);
  const computed = COMPUTED.test(program) && (maySwallow || isUnexplained) ? [ANY_NAME] : [];
  const names = [...doubtful.map(({ name }) => name), ...computed];
  return [...refusals, ...names.map((name): AgentEvent => ({ kind: "untraced", name }))];
}
