/** After this many turns, an answer that has not come again is given up. */
const MOST_TURNS = 128;

/** An answer that the run's pace may have caused. The iteration that had it is graded once that is settled. */
export class Doubt {
  /** True if the answer counts. */
  readonly settled: Promise<boolean>;
  settle!: (counts: boolean) => void;
  turns = 0;
  /** Those of its iteration's answers that have not come again yet. */
  readonly forms = new Set<string>();

  constructor() {
    this.settled = new Promise((resolve) => {
      this.settle = resolve;
    });
  }
}

/** The forms of answer that need no proof, and the answers that count only if their form comes again at rest. */
export class Doubts {
  /** Forms that a server has given when the run's pace could not be the cause. */
  readonly #trusted = new Set<string>();
  /** There is at most one, since nothing is hurried meanwhile. It stays if it was given up. */
  current?: Doubt;

  trusts(form: string): boolean {
    return this.#trusted.has(form);
  }

  trust(form: string): void {
    const doubt = this.current;
    // After a refusal, its own conversation is no longer one that a one-at-a-time run would have.
    if (doubt?.turns === 0 && doubt.forms.has(form)) return;
    this.#trusted.add(form);
    if (!doubt || doubt.turns > MOST_TURNS || !doubt.forms.delete(form) || doubt.forms.size > 0) return;
    doubt.settle(true);
    this.current = undefined;
  }

  /** With `isFinal`, nothing that comes later can clear it. */
  raise(form: string, isFinal: boolean): Doubt {
    this.current ??= new Doubt();
    this.current.forms.add(form);
    if (isFinal) this.endTurn(true);
    return this.current;
  }

  /** With `isLast`, no iteration is waiting whose answers could settle anything. */
  endTurn(isLast: boolean): void {
    const doubt = this.current;
    if (!doubt) return;
    doubt.turns += isLast ? Number.POSITIVE_INFINITY : 1;
    if (doubt.turns > MOST_TURNS) doubt.settle(false);
  }
}
