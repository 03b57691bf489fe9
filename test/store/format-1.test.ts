import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { describe, expect, it, onTestFinished } from "vitest";
import { SAMPLES } from "../../store/codec/shapes.js";
import { WORDS } from "../../store/codec/vocabulary.js";
import { STORE_FILE } from "../../store/sqlite/folder.js";
import { openEmbedded, openEmbeddedReader } from "../../store/sqlite/index.js";
import { scratchDir } from "../support/cli.js";
import { decode } from "./format.js";
import { ALL, healthyCall, judged, PATIENT, record, save, scan } from "./support.js";

// Users have stores in this format. If one of these fails, change the code and leave the test.

const fixture = (name: string) =>
  readFileSync(new URL(`fixtures/${name}`, import.meta.url), "utf8");

describe("format 1", () => {
  it("keeps every word and shape at its number", () => {
    const shapes = SAMPLES.map(([sample]) => Object.keys(sample));
    const vocabulary = JSON.stringify([WORDS.slice(0, 80), shapes.slice(0, 26)]);
    expect(createHash("sha256").update(vocabulary).digest("hex")).toBe(
      "6eff90cd388c468ec37df078aa3d3f95136692d0e06a15d56d8f0ebd3c88ebfe",
    );
  });

  it.each([
    [
      "01e7edeff0f1ac02f2a0813cf38008f6000000000000f8bf",
      [null, true, false, 300, 983.2, 0.25, -1.5],
    ],
    ["01e3f480b097cbe29aee0cf48010f580c021", [1767603607133.5, 1767603607134, 1767603607000]],
    [
      "01e5f88f14e45fceea467fa8d591f4c1c2a3b7f70200fff901e9fa029e8a81",
      ["8f14e45f-ceea-467f-a8d5-91f4c1c2a3b7", "00ff", "é", "語", "00ff"],
    ],
    [
      "01ebe1f9056c61746572ea0824f101f102f103f104f105f106f107",
      { later: ["sent", 1, 2, 3, 4, 5, 6, 7] },
    ],
  ])("reads %s as %j", (hex, value) => {
    expect(decode(Buffer.from(hex, "hex"))).toEqual(value);
  });

  it("opens a store that the first release wrote, and can add to it", async () => {
    const dir = scratchDir();
    new Sqlite(join(dir, STORE_FILE)).exec(fixture("format-1.sql")).close();
    const reader = await openEmbeddedReader(dir);
    expect((await scan(reader).finally(reader.close)).calls).toMatchObject([{ framework: "rasa" }]);
    const { store, journal } = await openEmbedded(dir);
    onTestFinished(() => journal.close().then(store.close));
    const readers = await record(journal);
    await expect.poll(() => readers[0]?.atHead, PATIENT).toBe(true);

    expect({
      revisions: (await store.revisions("c1")).revisions,
      findings: (await store.findings({}, ALL)).items,
      reviews: await store.reviews("c1"),
      totals: await store.totals(0),
      journal: readers[0]?.entries,
    }).toMatchObject(JSON.parse(fixture("format-1.json")));
    await save(store, judged(healthyCall("c1")));
    expect((await store.revisions("c1")).revisions).toHaveLength(2);
  });
});
