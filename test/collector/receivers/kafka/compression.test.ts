import { compressionsAlgorithms } from "@platformatic/kafka";
import { beforeAll, expect, it } from "vitest";
import { installCodecs } from "../../../../collector/receivers/kafka/compression.js";

beforeAll(installCodecs);

it("still reads snappy as one bare block", () => {
  const { snappy } = compressionsAlgorithms;
  const records = Buffer.from("records ".repeat(100));
  expect(snappy.decompressSync(snappy.compressSync(records))).toEqual(records);
});

it.each(["gzip", "snappy", "lz4", "zstd"] as const)("names %s when a batch is broken", (name) => {
  expect(() => compressionsAlgorithms[name].decompressSync(Buffer.from("not compressed"))).toThrow(
    `a ${name} batch cannot be decompressed`,
  );
});
