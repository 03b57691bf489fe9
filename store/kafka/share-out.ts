/**
 * Shares partitions evenly between members, each given with those that it had, and moves as few as
 * it can. A partition that moves starts its grace again, and twice if its last owner was in
 * mid-commit, so the client's own round robin would let one node's death delay every call.
 */
export function shareOut(
  partitions: number,
  members: ReadonlyMap<string, readonly number[]>,
): Map<string, number[]> {
  const free = new Set(Array.from({ length: partitions }, (_, partition) => partition));
  // Those who had most get the odd partitions.
  const shares = [...members]
    .sort(([, left], [, right]) => right.length - left.length)
    .map(([member, had], rank) => {
      const size = Math.ceil((partitions - rank) / members.size);
      return { member, had, size, share: [] as number[] };
    });
  const fill = (share: number[], size: number, from: Iterable<number>): void => {
    for (const partition of from) {
      if (share.length < size && free.delete(partition)) share.push(partition);
    }
  };
  for (const { share, size, had } of shares) fill(share, size, had);
  for (const { share, size } of shares) fill(share, size, free);
  return new Map(shares.map(({ member, share }) => [member, share]));
}
