import { afterEach, expect, test, vi } from "vitest";
import { ProgressLine } from "../../src/cli/run/progress.js";

afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

test("a log says why the run waits, and for how long", () => {
  vi.useFakeTimers();
  const write = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  const line = new ProgressLine(10, false, new AbortController().signal);
  line.onProgress({ type: "rehearsal", done: 3, total: 10 });
  line.onProgress({ type: "rest", ms: 20_000 });
  vi.advanceTimersByTime(30_000);
  line.stop();
  expect(write.mock.calls.join()).toMatch(
    /waiting up to 5 s in case the server limits its pace.*rehearsing, 3 of 10/s,
  );
});
