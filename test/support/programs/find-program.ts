import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";

/** Where `.ci/install` puts what it builds. */
const CACHE_DIR = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "deadair");
const DEBIAN_POSTGRES_DIR = "/usr/lib/postgresql";

function onPath(...names: string[]): string[] {
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  return names.flatMap((name) => folders.map((folder) => join(folder, name)));
}

function postgresFolders(): string[] {
  const versions = existsSync(DEBIAN_POSTGRES_DIR) ? readdirSync(DEBIAN_POSTGRES_DIR) : [];
  return versions
    .map((version) => join(DEBIAN_POSTGRES_DIR, version, "bin/initdb"))
    .concat(onPath("initdb"))
    .filter(existsSync)
    .map(dirname);
}

/** The places to look, best first. `kafka` is a folder of jars, and `postgres` one of programs. */
const CANDIDATES = {
  alertmanager: () => onPath("prometheus-alertmanager", "alertmanager"),
  amtool: () => onPath("amtool"),
  chromium: () => onPath("chromium", "chromium-browser", "google-chrome"),
  collector: () => [join(CACHE_DIR, "otelcol/otelcol"), ...onPath("otelcol-contrib")],
  etcd: () => [join(CACHE_DIR, "kubernetes/env/bin/etcd")],
  helm: () => [join(CACHE_DIR, "kubernetes/env/bin/helm")],
  java: () => onPath("java"),
  kafka: () => [join(CACHE_DIR, "kafka/libs")],
  kubeApiserver: () => [join(CACHE_DIR, "kubernetes/env/bin/kube-apiserver")],
  livekit: () => [join(CACHE_DIR, "livekit/bin/python")],
  pipecat: () => [join(CACHE_DIR, "pipecat/bin/python")],
  postgres: postgresFolders,
  prometheus: () => onPath("prometheus"),
  promtool: () => onPath("promtool"),
  python: () => [join(CACHE_DIR, "python/bin/python")],
} satisfies Record<string, () => string[]>;

export type ProgramName = keyof typeof CANDIDATES;

export function findProgram(name: ProgramName): string | null {
  return CANDIDATES[name]().find(existsSync) ?? null;
}

export function programPath(name: ProgramName): string {
  const path = findProgram(name);
  if (path === null) throw new Error(`${name} is not installed. Run: bash .ci/install`);
  return path;
}
