import * as z from "zod";
import { id, name, time } from "./common.js";

/** From the least to the most. */
export const ROLES = ["viewer", "member", "admin"] as const;
export const role = z.enum(ROLES);
export type Role = z.infer<typeof role>;

/** Not `z.email()`, which refuses `owner@localhost`. */
export const email = z
  .string()
  .trim()
  .toLowerCase()
  .max(254)
  .regex(/^[^\s@]+@[^\s@]+$/, "Give an address such as name@example.com.");
export const MIN_PASSWORD_LENGTH = 12;
const password = z
  .string()
  .min(MIN_PASSWORD_LENGTH, `Use at least ${MIN_PASSWORD_LENGTH} characters.`)
  .max(1024);

export const user = z.object({ id, email: z.string(), name, isAdmin: z.boolean(), createdAt: time });
export type User = z.infer<typeof user>;

export const me = user.extend({
  plan: z.literal("self-hosted"),
  credential: z.enum(["api-key", "oauth", "session"]),
  canManage: z.boolean(),
});
export type Me = z.infer<typeof me>;

export const createUserRequest = z.strictObject({
  email,
  name: name.optional(),
  isAdmin: z.boolean().default(false),
  password: password.optional(),
});
export const updateUserRequest = z.strictObject({ name: name.optional(), isAdmin: z.boolean().optional() });
export const passwordRequest = z.strictObject({
  password: password.optional(),
  currentPassword: z.string().optional().describe("To change one's own, in a browser that signed in with it"),
});
export const userWithPassword = z.object({
  user,
  password: z.string().optional().describe("Shown once, and only if the hub chose it"),
});
export type UserWithPassword = z.infer<typeof userWithPassword>;

export const project = z.object({
  id,
  name,
  organizationId: id,
  isDefault: z.boolean(),
  role: role.describe("What this credential may do in it"),
  createdAt: time,
  updatedAt: time,
});
export type Project = z.infer<typeof project>;
export const projectRequest = z.strictObject({ name });

export const member = z.object({ userId: id, email: z.string(), name, role });
export type Member = z.infer<typeof member>;
export const memberRequest = z.strictObject({ role });

export const apiKey = z.object({
  id,
  name,
  prefix: z.string().describe("The key's first characters"),
  userId: id,
  projectId: id.nullable(),
  role: role.nullable().describe("The most that it may do"),
  currentRole: role
    .nullable()
    .optional()
    .describe("What a key for one project may do there now: the lesser of `role` and its user's, or null"),
  canManage: z.boolean(),
  createdAt: time,
  lastUsedAt: time.nullable(),
  expiresAt: time.nullable(),
  revokedAt: time.nullable(),
});
export type ApiKey = z.infer<typeof apiKey>;

export const createKeyRequest = z
  .strictObject({
    name,
    projectId: id.optional().describe("The only project in which it works"),
    role: role.optional().describe("The most that it may do"),
    canManage: z.boolean().default(false).describe("It may manage users, projects, members and keys"),
    expiresAt: time.optional(),
  })
  .refine(
    (key) => !key.canManage || !(key.projectId || key.role),
    "A key that manages keys could lift its own limits: give canManage, or projectId and role.",
  );
export const createdKey = z.object({ key: apiKey, apiKey: z.string().describe("Shown once") });
