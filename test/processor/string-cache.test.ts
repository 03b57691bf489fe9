import fc from "fast-check";
import { expect, it } from "vitest";
import { StringCache } from "../../processor/model/string-cache.js";

// With so few byte values, most ranges share a slot with one that differs from it only slightly.
const bytes = fc.array(fc.constantFrom(0, 0, 0, 0, 0, 0, 0, 0x61, 0xe9), {
  minLength: 60,
  maxLength: 60,
});
const ranges = fc.array(fc.tuple(fc.nat(8), fc.nat(52)), { minLength: 50, maxLength: 50 });

it.each(["utf8", "latin1", "hex"] as const)("gives what Buffer gives as %s", (encoding) => {
  const cache = new StringCache(encoding);
  const property = fc.property(bytes, ranges, (values, wanted) => {
    const buffer = Buffer.from(values);
    const view = new DataView(buffer.buffer, buffer.byteOffset, buffer.length);
    expect(wanted.map(([start, length]) => cache.get(buffer, view, start, start + length))).toEqual(
      wanted.map(([start, length]) => buffer.toString(encoding, start, start + length)),
    );
  });
  fc.assert(property, { seed: 5, numRuns: 300 });
});
