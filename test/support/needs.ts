import { existsSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { describe, it } from "vitest";

/** Something outside the checkout that a test depends on. */
export interface Need {
  name: string;
  present: boolean;
}

/** `.ci/run` sets this: there, anything missing is a failure. */
const REQUIRED = process.env.DEADAIR_TEST_REQUIRE_ALL === "1";

/** A suite that is skipped, saying why, where something that it needs is absent. */
export function describeNeeding(needs: Need[], title: string, suite: () => void) {
  const missing = needs.filter((need) => !need.present).map((need) => need.name);
  if (missing.length === 0) return describe(title, suite);
  const reason = `${title} (needs ${missing.join(", ")})`;
  if (!REQUIRED) return it.skip(reason);
  return it(reason, () => {
    throw new Error(`Missing: ${missing.join(", ")}`);
  });
}

const SAMPLES_DIR =
  process.env.DEADAIR_TEST_SAMPLES ?? fileURLToPath(new URL("../../../shared", import.meta.url));

export const samplePath = (name: string) => `${SAMPLES_DIR}/${name}`;

export const samples: Need = {
  name: "the sample data in ../shared",
  present: existsSync(samplePath("calls/expected.jsonl")),
};

export const sampleLines = (name: string) =>
  readFileSync(samplePath(name), "utf8").split("\n").filter(Boolean);
