/** Other words for one tool. */
export interface ToolWording {
  description?: string;
  /** What the model sees and calls. Everything else keeps the real name. */
  name?: string;
  /** The model is not offered it. */
  hidden?: boolean;
  arguments?: Record<string, { description: string }>;
}

/** Other wording, laid over the servers without changing them. */
export interface Variant {
  name: string;
  /** In place of the server's own; by server name if the suite has several. An empty text removes them. */
  instructions?: string | Record<string, string>;
  /** By real name. */
  tools?: Record<string, ToolWording>;
}

/** The YAML or JSON text of a variant. `file` names it in errors and reports. */
export interface VariantSource {
  text: string;
  file?: string;
}

/** All that can differ between two columns of a run. */
export interface ColumnParts {
  model: string;
  /** A variant's name. */
  wording?: string;
}

/** Names a column in keys and recordings. One that differs only by its model goes by the model's id. */
export function columnId({ model, ...others }: ColumnParts): string {
  const parts = Object.entries(others).flatMap(([part, name]) =>
    name === undefined ? [] : `${part}=${name}`,
  );
  return [model, ...parts.sort()].join(" ");
}
