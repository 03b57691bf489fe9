import fc from "fast-check";

const edit = fc.record({
  where: fc.nat(),
  remove: fc.nat(3),
  insert: fc.oneof(
    fc.uint8Array({ maxLength: 3 }),
    fc.constantFrom(...'{}[]",:\\\n').map((char) => Buffer.from(char)),
  ),
  overwrite: fc.boolean(),
});

/** The given bytes, with a few overwritten, removed or added, and sometimes cut short. */
export const corrupted = (sources: fc.Arbitrary<Buffer>) =>
  fc
    .tuple(sources, fc.array(edit, { minLength: 1, maxLength: 3 }), fc.nat(), fc.nat(9))
    .map(([source, edits, cut, chance]) => {
      let bytes = source;
      for (const { where, remove, insert, overwrite } of edits) {
        // Multiplying spreads out the small numbers that fast-check favours.
        const at = (where * 7919) % (bytes.length + 1);
        const rest = bytes.subarray(at + (overwrite ? insert.length : remove));
        bytes = Buffer.concat([bytes.subarray(0, at), insert, rest]);
      }
      return chance === 5 ? bytes.subarray(0, cut % (bytes.length + 1)) : bytes;
    });

/** Raise this to search for longer than a test run can. */
export const FUZZ_SCALE = Number(process.env.DEADAIR_TEST_FUZZ_SCALE ?? 1);
