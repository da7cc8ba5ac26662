export interface Rows {
  rows: Record<string, unknown>[];
  /** How many rows were changed. */
  count: number;
}

/** When a statement outside a transaction resolves, or the one that ends it, what it wrote and read is on disk. */
export interface SqlConnection {
  query(text: string, values: unknown[]): Promise<Rows>;
  /** Any number of statements, without parameters. The rows are the last ones that any returned. */
  script(text: string): Promise<Rows>;
  release(): void;
}

/** All that differs between the embedded database and a server. */
export interface SqlDriver {
  kind: "embedded" | "server";
  connect(): Promise<SqlConnection>;
  /** False while the driver itself keeps tables from growing, because their disk is nearly full. */
  hasSpace?(): boolean;
  close(): Promise<void>;
}

/** Times and counts are `bigint` in SQL, and all fit a number. */
export const BIGINT_TYPE = 20;
/** The drivers' own readers of `json` round large integers. */
export const JSON_TYPE = 114;
