/** V8 takes longer to optimise PGlite's WebAssembly than a test uses it. This flag of Node's turns that off. */
export const PGLITE_FLAG = "--liftoff-only";
/** The commands that open the embedded database. */
export const PGLITE_COMMANDS = ["serve", "hub"];
