import { Command } from "commander";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { monitoringFiles } from "../../../cli/init/monitoring.js";
import { addInitOptions, initOptions } from "../../../cli/init/options.js";
import { NO_CONFIG } from "../../../config/config.js";

function filesFor(...args: string[]) {
  const command = new Command().exitOverride().configureOutput({ writeErr: () => {} });
  const flags = addInitOptions(command).parse(args, { from: "user" }).opts();
  return monitoringFiles(initOptions(flags, {}, NO_CONFIG));
}

const rulesFor = (...args: string[]): any[] =>
  parse(filesFor(...args)["prometheus/deadair-rules.yml"]).groups.flatMap(
    (group: any) => group.rules,
  );

const objectivesFor = (...specs: string[]) =>
  rulesFor(...specs.flatMap((spec) => ["--objective", spec]))
    .filter(({ alert }) => alert === "DeadairLatencyBurnFast")
    .map(({ labels }) => `${labels.wait} ${labels.vantage} ${labels.objective}`);

describe("init's monitoring flags", () => {
  it("give the shipped files when there are none", () => {
    expect(filesFor()).toEqual(monitoringFiles());
  });

  it("replace, add to and turn off the default objectives", () => {
    const firstAudio = "first_audio server 95% within 2s";
    const answer = "answer server 95% within 8s";
    expect(objectivesFor()).toEqual([firstAudio, answer]);
    expect(objectivesFor("wait=answer, within=1500ms, target=99.9%")).toEqual([
      firstAudio,
      "answer server 99.9% within 1.5s",
    ]);
    expect(objectivesFor("wait=answer,vantage=caller,target=93.1%")).toEqual([
      firstAudio,
      answer,
      "answer caller 93.1% within 8s",
    ]);
    expect(objectivesFor("wait=answer,target=off")).toEqual([firstAudio]);
  });

  it("leave no floating-point residue in a rule", () => {
    const files = filesFor(
      "--objective",
      "wait=answer,target=99.9%",
      "--threshold",
      "silent-share=0.7%",
    );
    expect(files["prometheus/deadair-rules.yml"]).toContain("> 14.4 * 0.001\n");
    expect(files["prometheus/deadair-rules.yml"]).not.toMatch(/\d{8}/);
  });

  it("put the addresses into links, the scrape job and the receivers", () => {
    const args = [
      ...[
        "--public-url",
        "https://ops.example/deadair/",
        "--grafana-url",
        "https://grafana.example",
      ],
      ...["--runbook-url", "https://git.example/runbooks.md", "--scrape-token-file", "/run/token"],
      ...["--scrape-url", "https://a.example:9464", "--scrape-url", "https://b.example:9464/"],
      ...["--collector-url", "http://otel.example:8888"],
      ...["--page-webhook", "https://pager.example/hook?key=1"],
    ];
    expect(
      rulesFor(...args).find(({ alert }) => alert === "DeadairDown").annotations,
    ).toMatchObject({
      calls_url: "https://ops.example/deadair/setup",
      runbook_url: "https://git.example/runbooks.md#deadairdown",
      dashboard_url: "https://grafana.example/d/deadair-pipeline",
    });
    const files = filesFor(...args);
    expect(parse(files["prometheus/prometheus.yml"]).scrape_configs).toMatchObject([
      {
        job_name: "deadair",
        scheme: "https",
        authorization: { credentials_file: "/run/token" },
        static_configs: [{ targets: ["a.example:9464", "b.example:9464"] }],
      },
      {
        job_name: "deadair-collector",
        scheme: "http",
        static_configs: [{ targets: ["otel.example:8888"] }],
      },
    ]);
    expect(parse(files["alertmanager/alertmanager.yml"]).receivers).toEqual([
      {
        name: "deadair-page",
        webhook_configs: [{ url: "https://pager.example/hook?key=1", send_resolved: true }],
      },
      { name: "deadair-warning" },
    ]);
  });

  it.each([
    ["--objective", "wait=answer,within=7s", "7s is not a histogram bucket. Use one of 0.1s"],
    ["--objective", "wait=answer,within=8", "Expected a duration"],
    ["--objective", "wait=answer,target=93%", "could never fire. Use 93.1% or more"],
    ["--objective", "wait=answer,target=100%", "leaves no budget"],
    ["--objective", "wait=answer,target=0.95", "with its % sign"],
    ["--objective", "wait=answer,target=101%", "up to 100%"],
    ["--objective", "within=2s", "wait to be one of first_audio, answer"],
    ["--objective", "wait=answer,vantage=both", "vantage to be one of server, caller"],
    ["--objective", "wait=answer,agent=bank,traget=99%", "each key to be one of"],
    ["--objective", "wait=answer,wait=answer", "gives wait twice"],
    ["--objective", "wait=answer,agent=", "Expected some text"],
    ["--objective", "", "Expected NAME=VALUE"],
    ["--threshold", "outage=3", "the name to be one of outage-calls"],
    ["--threshold", "outage-calls=0", "whole number from 1"],
    ["--threshold", "silent-share=100%", "could never fire"],
    ["--threshold", "lag=1500ms", "whole seconds"],
    ["--public-url", "deadair.example", "http:// or https://"],
    ["--public-url", "https://me:pw@deadair.example", "no password"],
    ["--runbook-url", "https://git.example/runbooks#top", "fragment"],
    ["--scrape-url", "http://127.0.0.1:9464/metrics", "no path"],
  ])("refuse %s %s with the reason", (flag, value, reason) => {
    expect(() => filesFor(flag, value)).toThrow(reason);
    expect(() => filesFor(flag, value)).toThrow(flag);
  });

  it("refuse settings that contradict each other", () => {
    expect(() => objectivesFor("wait=answer,agent=a", "agent=a,wait=answer,within=4s")).toThrow(
      '--objective is given twice for answer from the server vantage of "a".',
    );
    const mixed = ["--scrape-url", "http://a.example", "--scrape-url", "https://b.example"];
    expect(() => filesFor(...mixed)).toThrow("mixes http and https");
  });
});
