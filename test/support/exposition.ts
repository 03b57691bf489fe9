/** The sum of a metric's series that have these labels, in Prometheus text; undefined if none do. */
export function sumOf(
  exposition: string,
  name: string,
  labels: Readonly<Record<string, string>> = {},
): number | undefined {
  const wanted = Object.entries(labels).map(([label, value]) => `${label}="${value}"`);
  const values = exposition
    .split("\n")
    .filter((line) => line.startsWith(`${name}{`) || line.startsWith(`${name} `))
    .filter((line) =>
      wanted.every((pair) => line.includes(`{${pair}`) || line.includes(`,${pair}`)),
    )
    .map((line) => Number(line.slice(line.lastIndexOf(" "))));
  return values.length > 0 ? values.reduce((sum, value) => sum + value) : undefined;
}

/** A counter less its retractions. */
export function netOf(
  exposition: string,
  name: string,
  labels: Readonly<Record<string, string>> = {},
): number {
  const retracted = sumOf(exposition, name.replace(/_total$/, "_retracted_total"), labels) ?? 0;
  return (sumOf(exposition, name, labels) ?? 0) - retracted;
}
