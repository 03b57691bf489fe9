import { defineConfig } from "vitest/config";

// Only pure unit tests may kill a mutant. They need no samples, so none can be skipped, and the
// score is the same on every machine. The slow property tests are left out, which can only lower it.
export default defineConfig({
  test: {
    include: [
      "test/processor/*.test.ts",
      "test/processor/{recorded,rules}/*.test.ts",
      "test/processor/livekit/joining.test.ts",
    ],
    exclude: ["test/processor/{string-cache,trust}.test.ts"],
    isolate: false,
    testTimeout: 120_000,
  },
});
