import { InvalidArgumentError } from "commander";
import { DEFAULT_OBJECTIVES, type Objectives, parseIsoTime } from "../../report/index.js";
import { WAITS, type Wait } from "../../report/shape.js";
import { parseDurationMs } from "../values.js";

export function parseTimeMs(text: string): number {
  const atMs = parseIsoTime(text);
  if (atMs !== null) return atMs;
  throw new InvalidArgumentError(
    "Expected a real ISO date or time, such as 2026-03-02 or 2026-03-02T09:30+01:00.",
  );
}

/** What one `--objective` says. What it leaves out stays as it was. */
export interface ObjectiveChange {
  readonly wait: Wait;
  readonly thresholdMs: number | undefined;
  readonly target: number | undefined;
}

/**
 * It reads as the flag of `init` does, but a report counts single turns, so it needs no histogram
 * bucket and has no lowest target.
 */
export function parseObjective(text: string): ObjectiveChange {
  const pairs = text.split(",").map((pair) => pair.split("=").map((part) => part.trim()));
  const { wait: name, within, target, ...others } = Object.fromEntries(pairs);
  const wait = WAITS.find((known) => known === name);
  const isWellFormed = pairs.every((pair) => pair.length === 2) && Object.keys(others).length === 0;
  if (!wait || !isWellFormed) {
    throw new InvalidArgumentError(
      "Expected wait=first_audio or wait=answer, with within= or target=, as in wait=answer,within=6s,target=99%.",
    );
  }
  const thresholdMs = within === undefined ? undefined : parseDurationMs(within);
  if (thresholdMs === 0) throw new InvalidArgumentError("Expected within to be above 0.");
  return { wait, thresholdMs, target: target === undefined ? undefined : parseTarget(target) };
}

export function objectivesWith(changes: readonly ObjectiveChange[]): Objectives {
  const objectives = { ...DEFAULT_OBJECTIVES };
  for (const { wait, thresholdMs, target } of changes) {
    const earlier = objectives[wait];
    objectives[wait] = {
      thresholdMs: thresholdMs ?? earlier.thresholdMs,
      target: target ?? earlier.target,
    };
  }
  return objectives;
}

function parseTarget(text: string): number {
  const share = Number(`${/^(\d+(?:\.\d+)?)%$/.exec(text)?.[1]}e-2`);
  if (share > 0 && share < 1) return share;
  throw new InvalidArgumentError("Expected a target above 0% and below 100%, with its % sign.");
}
