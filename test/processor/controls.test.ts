import { describe, expect, it } from "vitest";
import { CONTROLS } from "./controls.js";

describe("each condition alone decides a result", () => {
  it.each(CONTROLS)(
    "$condition: $control (reachable: $reachable)",
    ({ run, whenTrue, whenFalse }) => {
      expect(whenTrue).not.toEqual(whenFalse);
      expect([run(true), run(false)]).toEqual([whenTrue, whenFalse]);
    },
  );
});
