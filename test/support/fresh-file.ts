// Runs before each test file. Files share a worker, so that packages are loaded once, and share nothing else.
import { afterAll, vi } from "vitest";

// The project's own modules keep state, such as the secrets that they have seen.
vi.resetModules();

afterAll(() => {
  vi.useRealTimers().restoreAllMocks().unstubAllEnvs().unstubAllGlobals();
});
