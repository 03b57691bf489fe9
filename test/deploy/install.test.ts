import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { toOtlpJson } from "../../simulator/simulate.js";
import { newCluster, usePrograms } from "../cluster/support.js";
import { PATIENT } from "../store/support.js";
import { someCalls, spansOf } from "../store/traffic.js";
import { scratchDir } from "../support/cli.js";
import { sumOf } from "../support/exposition.js";
import { describeNeeding } from "../support/needs.js";
import { type Kubernetes, startKubernetes } from "../support/programs/kubernetes.js";
import * as needs from "../support/programs/needs.js";
import { helm, MONITORED } from "./helm.js";
import { runAsPod, secretValue } from "./pod.js";

type Pod = Awaited<ReturnType<typeof runAsPod>>;

const MONITORING = "monitoring.coreos.com";
const bearer = (token: string) => ({ authorization: `Bearer ${token}` });

/** Not the Operator's own definition: it takes any fields. */
function definitionOf(kind: string) {
  const plural = `${kind.toLowerCase()}s`;
  const openAPIV3Schema = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
  return {
    metadata: { name: `${plural}.${MONITORING}` },
    spec: {
      group: MONITORING,
      scope: "Namespaced",
      names: { kind, plural },
      versions: [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema } }],
    },
  };
}

function sendCalls(pod: Pod, count: number, headers = {}) {
  return fetch(`http://127.0.0.1:${pod.ports["otlp-http"]}/v1/traces`, {
    method: "POST",
    headers: { "content-type": "application/json", ...headers },
    body: JSON.stringify(toOtlpJson(spansOf(someCalls(count, 19)))),
  });
}

describeNeeding([needs.helm, needs.kubernetes], "the chart on a real API server", () => {
  let kubernetes: Kubernetes;
  beforeAll(async () => {
    kubernetes = await startKubernetes();
    for (const kind of ["ServiceMonitor", "PrometheusRule"]) {
      await kubernetes.api(
        "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
        definitionOf(kind),
      );
    }
  });
  afterAll(() => kubernetes?.close());

  /** It admits only pods that keep to the strictest Pod Security Standard. */
  async function newNamespace(name: string) {
    const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
    await kubernetes.api("/api/v1/namespaces", { metadata: { name, labels } });
    const core = `/api/v1/namespaces/${name}`;
    const read = (path: string) => kubernetes.api(`${core}/${path}`);
    const list = async (group: string, plural: string) =>
      (await kubernetes.api(`/apis/${group}/v1/namespaces/${name}/${plural}`)).items;
    return {
      read,
      list,
      addSecret: (secret: string, stringData: object) =>
        kubernetes.api(`${core}/secrets`, { metadata: { name: secret }, stringData }),
      async install(release: string, values = "") {
        const args = ["upgrade", "--install", "--namespace", name, release];
        const { stdout, ...outcome } = await helm(args, values, kubernetes.kubeconfig);
        expect(outcome).toEqual({ code: 0, stderr: "" });
        return stdout;
      },
      /** Has the API server admit the workload's pod, and then runs what it answered. */
      async run({ spec: { template, volumeClaimTemplates = [] } }: any, ca?: string) {
        const claims = volumeClaimTemplates.map(({ metadata }: any) => ({
          name: metadata.name,
          persistentVolumeClaim: { claimName: metadata.name },
        }));
        const { spec } = await kubernetes.api(`${core}/pods?dryRun=All`, {
          metadata: { ...template.metadata, name: "pod" },
          spec: { ...template.spec, volumes: [...template.spec.volumes, ...claims] },
        });
        expect(spec).toMatchObject({
          enableServiceLinks: false,
          securityContext: { runAsNonRoot: true },
          containers: [{ securityContext: { readOnlyRootFilesystem: true } }],
        });
        const pod = await runAsPod(spec, read, ca);
        expect([await pod.passes("livenessProbe"), await pod.passes("readinessProbe")]) //
          .toEqual([true, true]);
        return pod;
      },
    };
  }

  it("installs with no values, as one server that answers only to its tokens", async () => {
    const { install, list, read, run } = await newNamespace("plain");
    expect(await install("deadair")).toContain("deadair.plain:4317");
    const [server] = await list("apps", "statefulsets");
    const pod = await run(server);
    const [token, ingest, metrics] = await Promise.all(
      ["token", "ingest-token", "metrics-token"].map((key) =>
        secretValue(read, { name: "deadair-tokens", key }).then(bearer),
      ),
    );
    const statusOf = async (path: string, headers = {}) =>
      (await pod.get({ port: "web", scheme: "http", path }, headers)).status;

    expect((await sendCalls(pod, 1)).status).toBe(401);
    expect((await sendCalls(pod, 1, ingest)).status).toBe(200);
    expect(await statusOf("/metrics")).toBe(401);
    expect(await statusOf("/metrics", metrics)).toBe(200);
    expect(await statusOf("/api/findings", metrics)).toBe(401);
    expect(await statusOf("/api/findings", { ...token, host: "deadair.plain.svc:9464" })).toBe(200);
    expect(readdirSync(join(pod.dir, "root/data"))).toContain("deadair.db");
    expect(readdirSync(pod.dir)).toEqual(["root"]);

    const { spec: service } = await read("services/deadair");
    expect(server.spec.template.metadata.labels).toMatchObject(service.selector);
    expect(service.ports.map(({ targetPort }: any) => targetPort)).toEqual(Object.keys(pod.ports));
  });

  it("keeps its tokens through an upgrade, which can turn TLS on", async () => {
    const { addSecret, install, list, read, run } = await newNamespace("upgraded");
    await install("voice");
    const { data: tokens } = await read("secrets/deadair-voice-tokens");
    const [before] = await list("apps", "statefulsets");

    const cwd = scratchDir();
    const request = `req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key -out crt`;
    execFileSync("openssl", request.split(" "), { cwd, stdio: "ignore" });
    const [crt, key] = ["crt", "key"].map((file) => readFileSync(join(cwd, file), "utf8"));
    await addSecret("tls", { "tls.crt": crt, "tls.key": key });
    await install(
      "voice",
      `
config: {retention: 90d, objectives: [{wait: answer, target: off}]}
secrets:
  tls-cert: {name: tls, key: tls.crt}
  tls-key: {name: tls, key: tls.key}`,
    );

    expect((await read("secrets/deadair-voice-tokens")).data).toEqual(tokens);
    const [after] = await list("apps", "statefulsets");
    expect(after.spec.template.metadata.annotations).not.toEqual(
      before.spec.template.metadata.annotations,
    );
    expect((await run(after, crt)).output()).toContain("https://127.0.0.1");
  });

  describeNeeding([needs.kafka, needs.postgres], "with Kafka and PostgreSQL named", () => {
    const programs = usePrograms();

    it("is a cluster, whose nodes the ServiceMonitor can scrape", async () => {
      const { addSecret, install, list, read, run } = await newNamespace("clustered");
      const { url, topic } = await newCluster(programs);
      await addSecret("db", { uri: url });
      await addSecret("ours", { send: "sender\n", scrape: "scraper", zone: "Europe/Berlin" });
      await install(
        "deadair",
        `${MONITORED}
config:
  kafka: ["${programs.kafka.broker}"]
  kafka-topic: ${topic}
  kafka-partitions: 2
  grace: 200ms
  log-zone: \${ZONE}
  public-url: https://tools.example.com/deadair
secrets:
  postgres: {name: db, key: uri}
  ingest-token: {name: ours, key: send}
  metrics-token: {name: ours, key: scrape}
env: [{name: ZONE, valueFrom: {secretKeyRef: {name: ours, key: zone}}}]
ingress: {enabled: true, tlsSecret: tools}`,
      );
      expect(await list("apps", "statefulsets")).toEqual([]);
      expect(await list(MONITORING, "prometheusrules")).toHaveLength(1);
      expect((await list("networking.k8s.io", "ingresses"))[0].spec.rules).toMatchObject([
        { host: "tools.example.com", http: { paths: [{ path: "/deadair" }] } },
      ]);
      const [nodes] = await list("apps", "deployments");
      expect(nodes.spec.replicas).toBe(2);
      const pods = await Promise.all([run(nodes), run(nodes)]);
      expect((await sendCalls(pods[0], 8, bearer("sender"))).status).toBe(200);

      const [{ spec: monitor }] = await list(MONITORING, "servicemonitors");
      const [endpoint] = monitor.endpoints;
      const { metadata: service } = await read("services/deadair");
      expect(service.labels).toMatchObject(monitor.selector.matchLabels);
      const scraper = bearer(await secretValue(read, endpoint.authorization.credentials));
      async function countedCalls() {
        const scrapes = pods.map((pod) => pod.get({ ...endpoint, path: "/metrics" }, scraper));
        const counts = (await Promise.all(scrapes)).map(
          ({ body }) => sumOf(body, "deadair_calls_total") ?? 0,
        );
        return { onEveryNode: counts.every(Boolean), sum: counts[0] + counts[1] };
      }
      await expect.poll(countedCalls, PATIENT).toEqual({ onEveryNode: true, sum: 8 });
    });
  });
});
