import { defineConfig } from "vitest/config";

/** These calls run in real time, and a starved agent behaves otherwise. So they run last, and alone. */
const LIVE_CALLS = ["test/agents/{livekit,pipecat}/*.test.ts", "test/e2e/live-calls.test.ts"];

export default defineConfig({
  test: {
    // No test measures time. These only end one that hangs, with room for a busy machine.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    projects: [
      {
        extends: true,
        test: { name: "main", include: ["test/**/*.test.ts"], exclude: LIVE_CALLS, maxWorkers: 2 },
      },
      {
        extends: true,
        test: { name: "live", include: LIVE_CALLS, maxWorkers: 1, sequence: { groupOrder: 1 } },
      },
    ],
  },
});
