/** The known name that a mistyped one most likely means, if any is close. */
export function nearest(typed: string, known: readonly string[]): string | undefined {
  const wanted = letters(typed);
  const scored = known.map((name) => {
    const candidate = letters(name);
    const edits = editsBetween(wanted, candidate);
    const isClose = edits <= Math.max(1, Math.floor(wanted.length / 3));
    const isPart = wanted.length > 2 && (candidate.includes(wanted) || wanted.includes(candidate));
    return { name, edits, isClose, isPart };
  });
  scored.sort((left, right) => left.edits - right.edits);
  return (scored.find(({ isClose }) => isClose) ?? scored.find(({ isPart }) => isPart))?.name;
}

function letters(name: string): string {
  return name.toLowerCase().replace(/[^a-z\d]/g, "");
}

/** Swapping two neighbours counts as one edit. */
function editsBetween(from: string, to: string): number {
  const width = to.length + 1;
  const edits: number[] = [];
  const at = (row: number, column: number): number => edits[row * width + column] as number;
  for (let row = 0; row <= from.length; row++) {
    for (let column = 0; column < width; column++) {
      if (row === 0 || column === 0) {
        edits.push(row + column);
        continue;
      }
      const isSwap =
        row > 1 &&
        column > 1 &&
        from[row - 1] === to[column - 2] &&
        from[row - 2] === to[column - 1];
      edits.push(
        Math.min(
          at(row - 1, column) + 1,
          at(row, column - 1) + 1,
          at(row - 1, column - 1) + Number(from[row - 1] !== to[column - 1]),
          isSwap ? at(row - 2, column - 2) + 1 : Infinity,
        ),
      );
    }
  }
  return at(from.length, to.length);
}
