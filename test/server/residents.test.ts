import { expect, it } from "vitest";
import { Residents } from "../../server/residents.js";

it("keeps the calls that came first, and gives a freed place to the next", () => {
  const residents = new Residents(1000, 3);
  for (let n = 0; n < 3; n++) residents.admit(`c${n}`, 10);
  expect([residents.admit("c0", 20), residents.admit("late", 10)]).toEqual([true, false]);
  residents.release("c0");
  expect([residents.admit("late", 10), residents.admit("later", 10)]).toEqual([true, false]);
});

it("lets go of a call that outgrows the room, and takes it back when there is more", () => {
  const residents = new Residents(1000);
  const admitted = [residents.admit("a", 500), residents.admit("b", 500)];
  admitted.push(residents.admit("b", 501));
  residents.release("a");
  admitted.push(residents.admit("b", 1000));
  expect(admitted).toEqual([true, true, false, true]);
});
