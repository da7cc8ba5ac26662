import { listSome } from "../../core/text.js";
import type { Menu, MenuItem } from "./menu.js";
import { droppedKeywords } from "./shown-tool.js";

/** Something of a server's that a host keeps from its model. */
export interface HostLoss {
  id:
    | "instructions-cut"
    | "description-cut"
    | "keywords-dropped"
    | "name-shortened"
    | "name-taken"
    | "argument-unfit"
    | "app-only-hidden";
  /** A sentence without its subject, the host. */
  message: string;
  tools?: string[];
}

/** `tools` are those that the menu was made of. */
export function* lossesIn(menu: Menu, tools: readonly MenuItem[]): Generator<HostLoss> {
  const { profile } = menu;
  if (!profile) return;
  const { instructionsLimit = Infinity, descriptionLimit = Infinity, search, names } = profile;
  for (const { name, instructions } of menu.servers) {
    if (instructions.length <= instructionsLimit) continue;
    const until = search?.givesInstructions ? " until a search finds one of its tools" : "";
    const message = `shows its model only the first ${instructionsLimit} of the ${instructions.length} characters of the instructions of server "${name}"${until}`;
    yield { id: "instructions-cut", message };
  }
  function* about(id: HostLoss["id"], message: string, items: readonly MenuItem[]): Generator<HostLoss> {
    if (items.length > 0) yield { id, message, tools: items.map(({ realName }) => realName) };
  }
  const wordy = tools.filter(({ shown }) => String(shown.description).length > descriptionLimit);
  yield* about("description-cut", `cuts descriptions at ${descriptionLimit} characters`, wordy);
  const dropped = tools.map(({ shown }) => droppedKeywords(shown, profile));
  const keywords = listSome([...new Set(dropped.flat())].sort());
  const loosened = tools.filter((_, at) => dropped[at]?.length);
  yield* about("keywords-dropped", `drops ${keywords} from schemas`, loosened);
  const { over, ends = 0 } = names.shortens ?? {};
  const shortened = menu.items.filter(({ shown }) => over && shown.name.startsWith("...", ends));
  yield* about(
    "name-shortened",
    `cuts the middle out of names that come to over ${over} characters`,
    shortened,
  );
  yield* about("name-taken", "hides tools to which it gives the same name as to another", menu.shadowed);
  yield* about("argument-unfit", "hides tools with an argument whose name its API refuses", menu.unfit);
}
