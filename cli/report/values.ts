import { InvalidArgumentError } from "commander";
import { DEFAULT_OBJECTIVES, type Objectives, parseIsoTime } from "../../report/index.js";
import { WAITS } from "../../report/shape.js";
import { parseDurationMs } from "../values.js";

export function parseTimeMs(text: string): number {
  const atMs = parseIsoTime(text);
  if (atMs !== null) return atMs;
  throw new InvalidArgumentError(
    "Expected a real ISO date or time, such as 2026-03-02 or 2026-03-02T09:30+01:00.",
  );
}

/**
 * Changes one objective. It reads as the flag of `init` does, but a report counts single turns, so
 * it needs no histogram bucket and has no lowest target.
 */
export function parseObjective(text: string, earlier = DEFAULT_OBJECTIVES): Objectives {
  const pairs = text.split(",").map((pair) => pair.split("=").map((part) => part.trim()));
  const { wait: name, within, target, ...others } = Object.fromEntries(pairs);
  const wait = WAITS.find((known) => known === name);
  const isWellFormed = pairs.every((pair) => pair.length === 2) && Object.keys(others).length === 0;
  if (!wait || !isWellFormed) {
    throw new InvalidArgumentError(
      "Expected wait=first_audio or wait=answer, with within= or target=, as in wait=answer,within=6s,target=99%.",
    );
  }
  const objective = {
    thresholdMs: within === undefined ? earlier[wait].thresholdMs : parseDurationMs(within),
    target: target === undefined ? earlier[wait].target : parseTarget(target),
  };
  if (objective.thresholdMs === 0) throw new InvalidArgumentError("Expected within to be above 0.");
  return { ...earlier, [wait]: objective };
}

function parseTarget(text: string): number {
  const share = Number(`${/^(\d+(?:\.\d+)?)%$/.exec(text)?.[1]}e-2`);
  if (share > 0 && share < 1) return share;
  throw new InvalidArgumentError("Expected a target above 0% and below 100%, with its % sign.");
}
