import { generateKeyPairSync, randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { request } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { programPath } from "./find-program.js";
import { answersOk, freePort, LOOPBACK, serviceDir, startService } from "./service.js";

export interface Kubernetes {
  /** The path of a kubeconfig for its administrator. */
  readonly kubeconfig: string;
  /** Gets a path, or posts the body to it. Rejects with the API server's refusal. */
  api(path: string, body?: object): Promise<any>;
  close(): Promise<void>;
}

/** An API server and its etcd. With no controller and no node, it stores objects and runs nothing. */
export async function startKubernetes(): Promise<Kubernetes> {
  const etcdUrl = `http://${LOOPBACK}:${await freePort()}`;
  const peerUrl = `http://${LOOPBACK}:${await freePort()}`;
  const etcd = await startService({
    dir: serviceDir("etcd"),
    command: programPath("etcd"),
    args: [
      `--listen-client-urls=${etcdUrl}`,
      `--advertise-client-urls=${etcdUrl}`,
      `--listen-peer-urls=${peerUrl}`,
      `--initial-advertise-peer-urls=${peerUrl}`,
      `--initial-cluster=default=${peerUrl}`,
    ],
    isReady: () => answersOk(`${etcdUrl}/health`),
  });

  const port = await freePort();
  const server = `https://${LOOPBACK}:${port}`;
  const token = randomUUID();
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const dir = serviceDir("kube-apiserver", {
    "tokens.csv": `${token},admin,admin,system:masters\n`,
    "accounts.key": String(privateKey.export({ type: "sec1", format: "pem" })),
    kubeconfig: JSON.stringify({
      clusters: [{ name: "test", cluster: { server, "certificate-authority": "apiserver.crt" } }],
      users: [{ name: "test", user: { token } }],
      contexts: [{ name: "test", context: { cluster: "test", user: "test" } }],
      "current-context": "test",
    }),
  });

  function api(path: string, body?: object): Promise<any> {
    return new Promise((resolve, reject) => {
      const options = {
        method: body ? "POST" : "GET",
        headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
        ca: readFileSync(join(dir, "apiserver.crt")),
      };
      request(`${server}${path}`, options, async (response) => {
        const answer = await text(response);
        if (Number(response.statusCode) >= 300) reject(new Error(answer));
        else resolve(answer.startsWith("{") ? JSON.parse(answer) : answer);
      })
        .on("error", reject)
        .end(body && JSON.stringify(body));
    });
  }

  const apiServer = await startService({
    dir,
    command: programPath("kubeApiserver"),
    args: [
      `--etcd-servers=${etcdUrl}`,
      `--bind-address=${LOOPBACK}`,
      `--advertise-address=${LOOPBACK}`,
      `--secure-port=${port}`,
      "--endpoint-reconciler-type=none",
      "--service-cluster-ip-range=10.0.0.0/24",
      "--cert-dir=.",
      "--token-auth-file=tokens.csv",
      "--authorization-mode=RBAC",
      `--service-account-issuer=${server}`,
      "--service-account-key-file=accounts.key",
      "--service-account-signing-key-file=accounts.key",
      // It would refuse every pod, as no controller makes a namespace's default account.
      "--disable-admission-plugins=ServiceAccount",
    ],
    isReady: () => api("/readyz").then(Boolean, () => false),
  }).catch(async (error) => {
    await etcd.close();
    throw error;
  });
  return {
    kubeconfig: join(dir, "kubeconfig"),
    api,
    close: () => apiServer.close().then(etcd.close),
  };
}
