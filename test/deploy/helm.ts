import { execFile } from "node:child_process";
import { join } from "node:path";
import { expect } from "vitest";
import { parseAllDocuments } from "yaml";
import { CHART } from "../../scripts/chart/files.js";
import { fileWith, scratchDir } from "../support/cli.js";
import { programPath } from "../support/programs/index.js";

export const MONITORED = `
serviceMonitor: {enabled: true, labels: {release: monitoring}}
prometheusRule: {enabled: true}
dashboards: {enabled: true}
`;

/** Runs Helm on the chart, with these values. It knows of no cluster but the one that it is given. */
export function helm(args: string[], values = "", kubeconfig?: string) {
  const home = scratchDir();
  const env = { HOME: home, KUBECONFIG: kubeconfig ?? join(home, "none") };
  return new Promise<{ code: number | null; stdout: string; stderr: string }>((resolve) => {
    const child = execFile(
      programPath("helm"),
      [...args, CHART, "--values", fileWith(values)],
      { env, maxBuffer: 2 ** 24 },
      (_error, stdout, stderr) => resolve({ code: child.exitCode, stdout, stderr }),
    );
  });
}

/** Gives the rendered objects of a kind. */
export async function render(values: string, args: string[] = [], release = "deadair") {
  const { stdout, ...outcome } = await helm(["template", release, ...args], values);
  expect(outcome).toEqual({ code: 0, stderr: "" });
  const objects = parseAllDocuments(stdout, { version: "1.1" }).map((one) => one.toJS());
  return (kind: string): any[] => objects.filter((object) => object?.kind === kind);
}
