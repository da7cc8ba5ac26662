import { path } from "../../../cloud/client.js";
import { keyReach } from "../../../cloud/key-reach.js";
import { pick } from "../../../cloud/lookup.js";
import { type ApiKey, apiKey, createdKey, project, type Role } from "../../../cloud/wire/accounts.js";
import { usageError } from "../../../core/errors.js";
import { type CloudFlags, connectToHub } from "../../cloud/connection.js";
import { moment, table } from "../../cloud/table.js";
import { show } from "../../output.js";

export { cloudExitCode as exitCodeOfError } from "../../cloud/connection.js";

const DAY_MS = 86_400_000;

interface CreateFlags {
  name: string;
  role?: Role;
  manage?: boolean;
  expiresInDays?: number;
}

function reach(key: ApiKey, projectName: string | undefined): string {
  return key.canManage ? keyReach(key) : `${keyReach(key)} in ${projectName ?? "all projects"}`;
}

function state({ revokedAt, expiresAt }: ApiKey): string {
  if (revokedAt !== null) return "revoked";
  if (expiresAt === null) return "active";
  return expiresAt <= Date.now() ? "expired" : `until ${moment(expiresAt)}`;
}

export async function list(flags: CloudFlags): Promise<number> {
  const { client } = await connectToHub(flags);
  const [items, projects] = await Promise.all([
    client.all("/api-keys", apiKey),
    client.all("/projects", project),
  ]);
  const names = new Map(projects.map(({ id, name }) => [id, name]));
  const rows = items.map((key) => [
    key.id,
    key.name,
    `${key.prefix}…`,
    reach(key, key.projectId === null ? undefined : (names.get(key.projectId) ?? key.projectId)),
    state(key),
    moment(key.lastUsedAt),
  ]);
  return show(
    flags,
    { items },
    table(["ID", "NAME", "KEY", "REACH", "STATE", "LAST USED"], rows, "No keys."),
  );
}

export async function create(flags: CloudFlags & CreateFlags): Promise<number> {
  const { name, role, manage: canManage, expiresInDays } = flags;
  if (canManage && (role || flags.project !== undefined))
    throw usageError(
      "A management key could lift its own limits.",
      "Give --manage, or --project and --role.",
    );
  const hub = await connectToHub(flags);
  const only = flags.project === undefined ? undefined : (await hub.projects({ mayGuess: false })).selected;
  const expiresAt = expiresInDays && Date.now() + expiresInDays * DAY_MS;
  const body = { name, role, canManage, projectId: only?.id, expiresAt };
  const made = await hub.client.send("POST", "/api-keys", createdKey, { body });
  const done = `Made the key "${made.key.name}" (${reach(made.key, only?.name)}). It is shown once:`;
  return show(flags, made, done, `  ${made.apiKey}`);
}

export async function revoke(flags: CloudFlags & { key: string }): Promise<number> {
  if (flags.key.startsWith("sk_"))
    throw usageError(
      "--key takes a key's id or name, not the key itself.",
      "`mcp-verdict cloud keys list` shows them.",
    );
  const { client } = await connectToHub(flags);
  const all = await client.all("/api-keys", apiKey);
  const candidates = all.filter(({ id, revokedAt }) => revokedAt === null || id === flags.key);
  const { id } = pick(candidates, flags.key, "active key");
  const key = await client.send("DELETE", path`/api-keys/${id}`, apiKey, { retry: true });
  return show(flags, { key }, `Revoked the key "${key.name}" (${key.prefix}…).`);
}
