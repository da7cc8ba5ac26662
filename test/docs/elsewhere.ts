/** The manual's commands that download or build, and so are not run here. `by` is the file that runs them. */
export const ELSEWHERE = [
  { page: "README.md", commands: /^npm (ci|link)\b/, by: "test/install/install.check.ts" },
  { page: "README.md", commands: /^scripts\/test\.sh/, by: ".ci/run" },
  { page: "docs/install.md", commands: /^npm /, by: "test/install/install.check.ts" },
  { page: "docs/agents.md", commands: /--agent\b/, by: "scripts/real-agents.mjs" },
  // The script serves a model from Hugging Face, where the page pulls one. The page's own commands run here.
  {
    page: "docs/models.md",
    commands: /\bollama (serve|pull)\b/,
    by: "scripts/real-model.sh",
  },
];
