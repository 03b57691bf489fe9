/** The web view shows a very long call in parts. Turns 1 to 100 are the first. */
export const TURNS_PER_PART = 100;

export function partOfTurn(turn: number): number {
  return Math.max(0, Math.ceil(turn / TURNS_PER_PART) - 1);
}

/**
 * The address of a turn, or of a finding in it. Give the trace id, as a conversation id leads to the
 * latest call. A browser keeps the anchor to itself, so the query says which part to show.
 */
export function turnPath(callId: string, turn: number | null, anchor = `turn-${turn}`): string {
  const query = turn !== null && partOfTurn(turn) > 0 ? `?turn=${turn}` : "";
  return `/calls/${encodeURIComponent(callId)}${query}#${encodeURIComponent(anchor)}`;
}
