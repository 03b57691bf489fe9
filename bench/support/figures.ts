import { readFileSync } from "node:fs";

// A process's usage is read from /proc, so these benchmarks need Linux.

const CLOCK_TICKS_PER_SECOND = 100;

/** User and system time, over all of its threads. */
export function cpuSeconds(pid: number): number {
  const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return (Number(fields[11]) + Number(fields[12])) / CLOCK_TICKS_PER_SECOND;
}

export function peakMemoryMiB(pid: number): number {
  const [, kib] = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8")) ?? [];
  return Math.round(Number(kib) / 1024);
}

/** By nearest rank, to a tenth. */
export function percentile(values: readonly number[], percent: number): number {
  const sorted = values.toSorted((left, right) => left - right);
  return round(sorted[Math.ceil((sorted.length * percent) / 100) - 1] ?? Number.NaN, 1);
}

export function round(value: number, digits = 0): number {
  return Number(value.toFixed(digits));
}

/** Throws, naming every requirement that does not hold. */
export function demand(requirements: Readonly<Record<string, boolean>>): void {
  const missed = Object.keys(requirements).filter((name) => !requirements[name]);
  if (missed.length > 0) throw new Error(`Missed: ${missed.join("; ")}.`);
}
