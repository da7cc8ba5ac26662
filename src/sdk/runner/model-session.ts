// The published types reach this file, so it must not import the engine.
import type { Model, ModelFailure } from "../../core/model.js";
import type { ModelSetup } from "../../core/model-setup.js";
import type { Entry } from "../../core/transcript.js";
import type { Route } from "../../models/route.js";

/** Opens a model that is really called, where a replay would read a recording. */
export interface LiveModel {
  readonly route: Route;
  open(setup: ModelSetup): Promise<Model>;
}

/** One conversation with a model: a prompt's or a judge's. */
export interface ModelSession {
  open(setup: ModelSetup): Promise<Model>;
  /** `entries` includes the context. */
  end(entries: readonly Entry[], failure?: ModelFailure): void;
}
