import { mkdirSync, writeFileSync } from "node:fs";
import { get as httpGet } from "node:http";
import { get as httpsGet } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { BIN } from "../support/cli.js";
import { freePort, LOOPBACK, serviceDir, startService } from "../support/programs/service.js";

/** Gives an object of the pod's namespace, such as `secrets/NAME`. */
export type Read = (path: string) => Promise<any>;

const PORT_FLAGS = { 9464: "--port", 4317: "--otlp-grpc-port", 4318: "--otlp-http-port" };

export async function secretValue(read: Read, { name, key }: { name: string; key: string }) {
  return Buffer.from((await read(`secrets/${name}`)).data[key], "base64").toString();
}

async function filesOf(volume: any, read: Read): Promise<Record<string, string>> {
  if (volume?.configMap) return (await read(`configmaps/${volume.configMap.name}`)).data;
  const files: Record<string, string> = {};
  for (const { secret } of volume?.projected?.sources ?? []) {
    for (const { key, path } of secret.items) {
      files[path] = await secretValue(read, { name: secret.name, key });
    }
  }
  return files;
}

/**
 * No container can run here, so this runs the built program with a pod's arguments, variables and
 * files. The mounts lie in a temporary folder, and it listens on free ports of loopback.
 */
export async function runAsPod({ containers: [container], volumes }: any, read: Read, ca?: string) {
  const dir = serviceDir("pod");
  for (const { name, mountPath } of container.volumeMounts) {
    const folder = join(dir, "root", mountPath);
    mkdirSync(folder, { recursive: true });
    const volume = volumes.find((one: any) => one.name === name);
    for (const [path, content] of Object.entries(await filesOf(volume, read))) {
      writeFileSync(join(folder, path), content);
    }
  }
  const env: Record<string, string> = {};
  for (const { name, value, valueFrom } of container.env ?? []) {
    env[name] = value ?? (await secretValue(read, valueFrom.secretKeyRef));
  }
  const args = container.args.map((arg: string) =>
    arg.replace(/(?<==)\/.*/, (path) => {
      const mounts = container.volumeMounts.map(({ mountPath }: any) => mountPath).join("|");
      expect(path).toMatch(new RegExp(`^(${mounts})(/|$)`));
      return join(dir, "root", path);
    }),
  );
  expect(args).toContain("--host=0.0.0.0");
  args.push(`--host=${LOOPBACK}`);
  const ports: Record<string, number> = {};
  for (const { name, containerPort } of container.ports) {
    ports[name] = await freePort();
    args.push(`${PORT_FLAGS[containerPort as keyof typeof PORT_FLAGS]}=${ports[name]}`);
  }

  function get({ port, path, scheme }: any, headers: Record<string, string> = {}) {
    const send = scheme.toLowerCase() === "https" ? httpsGet : httpGet;
    return new Promise<{ status?: number; body: string }>((resolve) => {
      send({ host: LOOPBACK, port: ports[port], path, headers, ca }, async (response) =>
        resolve({ status: response.statusCode, body: await text(response) }),
      ).on("error", (error) => resolve({ body: error.message }));
    });
  }
  const passes = async (probe: string) => (await get(container[probe].httpGet)).status === 200;

  const service = await startService({
    dir,
    command: process.execPath,
    args: [BIN, ...args],
    spawn: { env },
    isReady: () => passes("startupProbe"),
  });
  onTestFinished(service.close);
  return { ...service, ports, get, passes };
}
