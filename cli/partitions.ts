import { InvalidArgumentError } from "commander";

const MAX_PARTITIONS = 1000;

export function parsePartitions(text: string): number {
  if (!/^[1-9]\d*$/.test(text) || Number(text) > MAX_PARTITIONS) {
    throw new InvalidArgumentError(`Expected a whole number from 1 to ${MAX_PARTITIONS}.`);
  }
  return Number(text);
}
