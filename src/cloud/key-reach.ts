import type { ApiKey } from "./wire/accounts.js";

/** What a key may do now, which is less than it was made with once its user has been demoted. */
export function keyReach({ canManage, projectId, role, currentRole }: ApiKey): string {
  if (canManage) return "management";
  if (projectId === null || currentRole === undefined) return role ? `at most ${role}` : "its user's role";
  const now = currentRole ?? "no access";
  return role === null || role === currentRole ? now : `${now} (made as ${role})`;
}
