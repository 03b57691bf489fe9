import { expect, it } from "vitest";
import {
  MAX_CONVERSATIONS_IN_MEMORY,
  MAX_EVIDENCE_IN_MEMORY,
  Residents,
} from "../../pipeline/residents.js";

it("keeps the short calls that came first, and a long one besides", () => {
  const residents = new Residents();
  for (let n = 0; n < MAX_CONVERSATIONS_IN_MEMORY; n++) residents.admit(`c${n}`, 10, false);
  expect([residents.admit("c0", 20, false), residents.admit("late", 10, false)]).toEqual([
    true,
    false,
  ]);
  residents.release("c0");
  expect([residents.admit("late", 10, false), residents.admit("long", 20, true)]).toEqual([
    true,
    true,
  ]);
});

it("lets go of a long call that outgrows the room, and takes it back when there is more", () => {
  const residents = new Residents();
  const half = MAX_EVIDENCE_IN_MEMORY / 2;
  const admitted = [residents.admit("a", half, true), residents.admit("b", half, true)];
  admitted.push(residents.admit("b", half + 1, true));
  residents.release("a");
  admitted.push(residents.admit("b", MAX_EVIDENCE_IN_MEMORY, true));
  expect(admitted).toEqual([true, true, false, true]);
});
