import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { parse } from "yaml";
import { monitoringFiles } from "../../cli/init/monitoring.js";
import { initOptions } from "../../cli/init/options.js";
import { readConfig } from "../../config/file.js";
import { BOARDS } from "../../dashboards/index.js";
import { CHART } from "../../scripts/chart/files.js";
import { deadair, fileWith, scratchDir } from "../support/cli.js";
import { describeNeeding } from "../support/needs.js";
import * as needs from "../support/programs/needs.js";
import { helm, MONITORED, render } from "./helm.js";

type Rendered = Awaited<ReturnType<typeof render>>;

const RULES = "prometheus/deadair-rules.yml";
const WITH_RULES = "prometheusRule: {enabled: true}\n";

/** The rules and dashboards are those that `init` makes from the pod's own deadair.yaml. */
function expectAgreement(rendered: Rendered) {
  const data = Object.assign({}, ...rendered("ConfigMap").map((one) => one.data));
  const config = readConfig(fileWith(data["deadair.yaml"]), { env: {} });
  const files = monitoringFiles(initOptions({}, {}, config));
  expect(rendered("PrometheusRule")[0].spec).toEqual(parse(files[RULES], { version: "1.1" }));
  for (const { uid } of BOARDS) {
    expect(data[`${uid}.json`]).toBe(files[`grafana/dashboards/${uid}.json`]);
  }
}

it("gives the chart the package's version", () => {
  const { version } = JSON.parse(readFileSync("package.json", "utf8"));
  const chart = parse(readFileSync(`${CHART}/Chart.yaml`, "utf8"));
  expect(chart).toMatchObject({ version, appVersion: version });
});

describeNeeding([needs.helm], "the chart", () => {
  it.each([
    ["no values", ""],
    [
      "a cluster and every option",
      `${MONITORED}
config: {kafka: "a:9092,b", public-url: "https://deadair.example.com"}
secrets: {postgres: {name: db, key: uri}}
ingress: {enabled: true}`,
    ],
  ])("passes a strict lint with %s", async (_form, values) => {
    const { code, stdout, stderr } = await helm(["lint", "--strict"], values);
    expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
    expect(stdout).not.toMatch(/WARNING|ERROR/);
  });

  it.each([
    ["replicas: 3", "'replicas'"],
    ["image: {tag: 1.10}", "/image/tag"],
    ["image: {repository: 'deadair:1'}", "/image/repository"],
    ["persistence: {size: 10GB}", "/persistence/size"],
    ["resources: {limits: {memory: 1GB}}", "/resources/limits/memory"],
    ["serviceMonitor: {enable: true}", "'enable'"],
    ["secrets: {postgres: {name: db}}", "/secrets/postgres"],
    ["secrets: {postgress: {name: db, key: uri}}", "'postgress'"],
    ["config: {retension: 9d}", "'retension'"],
    ["config: {grace: 10}", "/config/grace"],
    ["config: {retention: 5 weeks}", "/config/retention"],
    ["config: {log-level: debug}", "/config/log-level"],
    ["config: {kafka-partitions: 0}", "/config/kafka-partitions"],
    ["config: {kafka: ['kafka://broker']}", "/config/kafka/0"],
    ["config: {public-url: deadair.example.com}", "/config/public-url"],
    ["config: {thresholds: {unverified-share: 0.1}}", "/config/thresholds/unverified-share"],
    ["config: {agents: {a: {objectives: [{wait: answer, target: 99}]}}}", "/objectives/0/target"],
    ["config: {port: 80}", "config.port is set by the chart"],
    ["config: {host: 127.0.0.1}", "config.host must be"],
    ["config: {token-file: /token}", "config.token-file would be ignored"],
    ["config: {kafka: broker}", "config.kafka needs secrets.postgres"],
    ["secrets: {postgres: {name: db, key: uri}}", "secrets.postgres needs config.kafka"],
    ["secrets: {tls-cert: {name: tls, key: crt}}", "secrets.tls-cert needs secrets.tls-key"],
    ["config: {oidc-issuer: 'https://id.example.com'}", "needs config.oidc-client-id"],
    ["secrets: {token: &one {name: a, key: b}, metrics-token: *one}", "secrets.metrics-token must"],
    ["env: [{name: DEADAIR_PORT, value: '80'}]", "env has DEADAIR_PORT"],
    ["ingress: {enabled: true}", "ingress.enabled needs config.public-url"],
    ["configFile: 'grase: 5s'", "configFile.grase is not a key"],
    ["configFile: 'a: [b'", "configFile is not valid YAML"],
    ["configFile: deadair.yaml", "configFile is not valid YAML"],
    ["{configFile: 'grace: 5s', config: {grace: 5s}}", "config or configFile, not both"],
    ["prometheusRule: {enabled: true, file: rules.yml}", "prometheusRule.file is not"],
    ["dashboards: {enabled: true, files: {deadair-latency: a.json}}", "files.deadair-latency is"],
    [`${WITH_RULES}config: {thresholds: {burn-misses: 5}}`, "ignore config.thresholds,"],
    [`${WITH_RULES}config: {tools: {pay: {severity: ticket}}}`, "config.tools.pay.severity,"],
    [`${WITH_RULES}config: {agents: {a: {without-confirmations: true}}}`, "config.agents.a.with"],
    [`${WITH_RULES}config: {page-environment: [production]}`, "ignore config.page-environment,"],
    [`${WITH_RULES}config: {prometheus-job: voice}`, "ignore config.prometheus-job,"],
    [`${WITH_RULES}configFile: 'objective: wait=answer,within=4s'`, "configFile.objective,"],
    ["{dashboards: {enabled: true}, config: {thresholds: {burn-misses: 5}}}", "config.thresholds,"],
    [
      "{dashboards: {enabled: true}, config: {objectives: [{wait: answer, within: 4s}]}}",
      "would ignore config.objectives,",
    ],
  ])("refuses %j, and names the key", async (values, message) => {
    const { code, stderr } = await helm(["template", "deadair"], values);
    expect(stderr).toContain(message);
    expect(code).toBe(1);
  });

  it("scrapes under the job that the settings name", async () => {
    const rendered = await render(
      "{serviceMonitor: {enabled: true}, config: {prometheus-job: a/$1}}",
    );
    const [{ relabelings }] = rendered("ServiceMonitor")[0].spec.endpoints;
    expect(relabelings[0]).toMatchObject({ targetLabel: "job", replacement: "a/$$1" });
  });

  it("keeps a secret out of the ConfigMap and out of its refusal", async () => {
    const { stderr } = await helm(["template", "deadair"], "config: {webhook: hunter2}");
    expect(stderr).toContain("Name its Secret as secrets.webhook");
    expect(stderr).not.toContain("hunter2");
  });

  it.each([
    "{}",
    "{public-url: 'https://example.com/deadair/', tools: {pay: {confirm: true}}}",
    "{public-url: 'http://localhost:3000', grafana-url: 'http://localhost:9464'}",
    "{runbook-url: 'https://wiki.example.com/a', agents: {b: {tools: {pay: {confirm: true}}}}}",
  ])("bundles the rules and dashboards that init would write for %s", async (config) => {
    expectAgreement(await render(`${MONITORED}config: ${config}`));
  });

  it("takes deadair.yaml with the files that init wrote from it", async () => {
    const dir = scratchDir();
    const text = `\uFEFF# Ours\r\nobjectives: [{wait: answer, within: 4s}]\r\nagents:\r\n  1.10:\r\n    objectives: [{wait: answer, target: off}]\r\n`;
    writeFileSync(join(dir, "deadair.yaml"), text);
    expect((await deadair(["init", "--only", "monitoring", "."], { cwd: dir })).code).toBe(0);
    const files = [
      ["configFile", "deadair.yaml"],
      ["prometheusRule.file", RULES],
      ...BOARDS.map(({ uid }) => [`dashboards.files.${uid}`, `grafana/dashboards/${uid}.json`]),
    ];
    const flags = files.map(([key, path]) => `--set-file=${key}=${join(dir, path)}`);
    const rendered = await render(MONITORED, flags);
    expect(rendered("ConfigMap")[0].data).toEqual({ "deadair.yaml": text });
    expectAgreement(rendered);
  });

  it("takes a file of nothing but comments", async () => {
    expectAgreement(await render(`${MONITORED}configFile: '# grace: 5s'`));
  });

  it("allows the hosts of deadair.yaml as well as the Service's", async () => {
    const [server] = (await render(`config: {allowed-host: [a.internal, "\${B}"]}`))("StatefulSet");
    expect(server.spec.template.spec.containers[0].args).toEqual(
      expect.arrayContaining(
        ["deadair.default.svc", "a.internal", "$(B)"].map((host) => `--allowed-host=${host}`),
      ),
    );
  });

  it.each(["1.2", "123", "x".repeat(53)])("makes valid names for the release %s", async (name) => {
    const [{ metadata }] = (await render("", [], name))("Service");
    expect(metadata.name).toMatch(/^[a-z][a-z\d-]{0,50}[a-z\d]$/);
    expect(metadata.labels["app.kubernetes.io/instance"]).toBe(name);
  });

  it("makes no Secret when every token is named, and takes an image by its digest", async () => {
    const digest = `@sha256:${"0".repeat(64)}`;
    const rendered = await render(`
image: {repository: "registry.example.com:5000/deadair", tag: "${digest}"}
secrets: {token: {name: a, key: a}, ingest-token: {name: a, key: b}, metrics-token: {name: a, key: c}}`);
    expect(rendered("Secret")).toEqual([]);
    expect(rendered("StatefulSet")[0].spec.template.spec.containers[0].image).toBe(
      `registry.example.com:5000/deadair${digest}`,
    );
  });
});
