import { messageOf } from "../../core/errors.js";
import type { Model, ModelAnswer, ModelRequest, Offer } from "../../core/model.js";
import type { ModelSetup } from "../../core/model-setup.js";

/** `ofRun` has the user's own system prompt, and the tools as they were first listed. */
export function setupWith(ofRun: ModelSetup, { instructions, tools, ofCase, hostNames }: Offer): ModelSetup {
  const bare = ofCase ? { ...ofRun, ...ofCase } : ofRun;
  const system = [bare.system, instructions].filter((part) => part !== "").join("\n\n");
  return { ...bare, system, tools, bare, ...(hostNames && { hostNames }) };
}

export interface PreparedModel {
  model: Model;
  setup: ModelSetup;
}

/** Each holds a copy of its tools, and a table may give every row its own system prompt. */
const MOST_PREPARED = 256;

/** A model is prepared for one setup. This one is prepared again for each offer that a request brings. */
export class OfferedModel implements Model {
  readonly #prepared = new Map<Offer, Promise<PreparedModel>>();
  readonly #setups = new WeakMap<Offer, ModelSetup>();
  readonly #laterWarnings = new Set<string>();

  constructor(
    private readonly first: PreparedModel & { offer: Offer },
    private readonly open: (setup: ModelSetup) => Promise<Model>,
    private readonly ofRun = first.setup.bare ?? first.setup,
  ) {}

  get warnings(): ReadonlySet<string> {
    return new Set([...this.first.model.warnings, ...this.#laterWarnings]);
  }

  readonly ask = async (request: ModelRequest): Promise<ModelAnswer> => {
    const { offer = this.first.offer } = request;
    let prepared: PreparedModel = this.first;
    try {
      if (offer !== this.first.offer) prepared = await this.#prepare(offer);
    } catch (error) {
      const what = offer.ofCase ? "The case's own setup cannot be used." : "The tool list changed.";
      return { failure: { cause: "other", message: `${what} ${messageOf(error)}` } };
    }
    const { model, setup } = prepared;
    const answer = await model.ask(request);
    if (prepared !== this.first) for (const warning of model.warnings) this.#laterWarnings.add(warning);
    return answer.reply ? { reply: { ...answer.reply, setup } } : answer;
  };

  /** The same object for the same offer. */
  setupFor(offer: Offer): ModelSetup {
    if (offer === this.first.offer) return this.first.setup;
    const setup = this.#setups.get(offer) ?? setupWith(this.ofRun, offer);
    this.#setups.set(offer, setup);
    return setup;
  }

  #prepare(offer: Offer): Promise<PreparedModel> {
    const known = this.#prepared.get(offer);
    if (known) return known;
    const setup = this.setupFor(offer);
    const preparing = this.open(setup).then((model) => ({ model, setup }));
    const [oldest] = this.#prepared.keys();
    if (oldest && this.#prepared.size >= MOST_PREPARED) this.#prepared.delete(oldest);
    this.#prepared.set(offer, preparing);
    return preparing;
  }
}

/** The one to open a model with: if it takes that many tools, it takes the others. */
export function widestOffer(offers: readonly Offer[]): Offer | undefined {
  return (
    offers.find(({ ofCase }) => !ofCase) ?? offers.toSorted((a, b) => b.tools.length - a.tools.length)[0]
  );
}
