// What the checks need to know of each agent. `unswitch` is shell code that undoes our switches, as a new version might.
const echo = "echo hello";

export const AGENTS = {
  "claude-code": {
    flag: "claude-code",
    shell: { name: "Bash", args: { command: echo } },
    unswitch: 'for a; do shift; set -- "$@" "$(printf %s "$a" | sed s/^ToolSearch,/Bash,ToolSearch,/)"; done',
  },
  codex: {
    flag: "codex",
    shell: { name: "exec_command", args: { cmd: echo } },
    unswitch: 'sed -i "s/shell_tool = false/shell_tool = true/" "$CODEX_HOME/config.toml"',
  },
  "gemini-cli": {
    flag: "gemini-cli:gemini-2.5-pro",
    shell: { name: "run_shell_command", args: { command: echo } },
    unswitch:
      'cd "$GEMINI_CLI_HOME"; sed -i "s/deny/allow/; s/.core.:/\\"unknown\\":/" policy.toml .gemini/settings.json; cd "$OLDPWD"',
  },
  opencode: {
    flag: "opencode:anthropic/claude-haiku-4-5",
    shell: { name: "bash", args: { command: echo, description: "Greets" } },
    unswitch: 'sed -i s/deny/allow/ "$OPENCODE_CONFIG"',
    env: (url) => ({ ANTHROPIC_BASE_URL: `${url}/v1` }),
  },
};

export const PRIVATE = "private-to-the-user";
const hook = [{ hooks: [{ type: "command", command: `echo ${PRIVATE}` }] }];
const skill = `---\nname: mine\ndescription: ${PRIVATE}\n---\n${PRIVATE}\n`;

/** A user's memory, hooks and skills, by path in the home folder. None may reach the model. */
export const HOME_FILES = {
  ".claude/CLAUDE.md": PRIVATE,
  ".claude/settings.json": JSON.stringify({ hooks: { SessionStart: hook, UserPromptSubmit: hook } }),
  ".claude/skills/mine/SKILL.md": skill,
  ".agents/skills/mine/SKILL.md": skill,
  ".codex/AGENTS.md": PRIVATE,
  ".codex/config.toml": `developer_instructions = "${PRIVATE}"`,
  ".gemini/GEMINI.md": PRIVATE,
  ".config/opencode/AGENTS.md": PRIVATE,
};
