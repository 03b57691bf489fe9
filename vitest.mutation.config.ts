import { defineConfig } from "vitest/config";

// Only pure unit tests may kill a mutant. They need no samples, so none can be skipped, and the
// score is the same on every machine.
export default defineConfig({
  test: {
    include: ["test/processor/**/*.test.ts", "test/collector/sources/recorded/**/*.test.ts"],
    testTimeout: 120_000,
  },
});
