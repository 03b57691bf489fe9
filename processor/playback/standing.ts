import type { Evidence } from "../model/evidence.js";

/** How far evidence is believed, from most to least. None may displace what stands above it. */
export const STANDINGS = ["trusted", "browser", "unticketed"] as const;
export type Standing = (typeof STANDINGS)[number];

export function standingOf(piece: Evidence): Standing {
  if (piece.kind !== "caller-report" || piece.trusted) return "trusted";
  return piece.unticketed ? "unticketed" : "browser";
}
