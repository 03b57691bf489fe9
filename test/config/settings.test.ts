import { describe, expect, it } from "vitest";
import { variableOf } from "../../config/setting.js";
import { SETTINGS, serveSettings } from "../../config/settings.js";
import { DEFAULT_TOLERANCE_MS } from "../../processor/judge.js";
import { fileWith } from "../support/cli.js";

describe("settings", () => {
  it("have the documented defaults", () => {
    expect(serveSettings({}, {})).toMatchObject({
      host: "127.0.0.1",
      port: 9464,
      otlpGrpcPort: 4317,
      otlpHttpPort: 4318,
      grace: 1000,
      tolerance: 3000,
      retention: 35 * 86_400_000,
      findingRetention: 400 * 86_400_000,
      token: undefined,
      question: [],
    });
  });

  it("come from a flag, then a variable, and a secret from a file too", () => {
    const env = {
      DEADAIR_GRACE: "1s",
      DEADAIR_OTLP_GRPC_PORT: "1",
      DEADAIR_HOST: "",
      DEADAIR_KAFKA_TLS: "false",
      DEADAIR_QUESTION: "Well, shall I?\nReady?",
      DEADAIR_ALLOWED_HOST: "a, b",
      DEADAIR_TOKEN_FILE: fileWith("s3cret\r\n"),
    };
    expect(serveSettings({ grace: "500ms" }, env)).toMatchObject({
      grace: 500,
      otlpGrpcPort: 1,
      host: "127.0.0.1",
      kafkaTls: false,
      question: ["Well, shall I?", "Ready?"],
      allowedHost: ["a", "b"],
      token: "s3cret",
    });
  });

  it.each(["tcp://10.96.0.7:9464", "tcp://[fd00::7]:9464", "udp://10.96.0.7:9464"])(
    "are not changed by what Kubernetes sets for a service at %s, whatever its name",
    (link) => {
      // Only a service that is named as the start of a variable can collide with it.
      const services = Object.keys(SETTINGS).flatMap((name) =>
        variableOf(name)
          .split("_")
          .map((_word, at, words) => words.slice(0, at + 1).join("_")),
      );
      const links = services.flatMap((service) => [
        [`${service}_SERVICE_HOST`, "10.96.0.7"],
        [`${service}_SERVICE_PORT`, "9464"],
        [`${service}_SERVICE_PORT_HTTP`, "9464"],
        [`${service}_PORT`, link],
        [`${service}_PORT_9464_TCP`, link],
        [`${service}_PORT_9464_TCP_PORT`, "9464"],
      ]);
      expect(serveSettings({}, Object.fromEntries(links))).toEqual(serveSettings({}, {}));
    },
  );

  it.each([
    [{ port: "tcp://10.96.0.7:9464" }, {}, "Expected a port"],
    [{}, { DEADAIR_WEBHOOK: "tcp://10.96.0.7:9464" }, "DEADAIR_WEBHOOK (--webhook) is not valid"],
    [{ grace: "10" }, {}, '--grace "10" is not valid. Expected a duration'],
    [{}, { DEADAIR_PORT: "http" }, 'DEADAIR_PORT (--port) "http" is not valid'],
    [{ retention: "0d" }, {}, "--retention"],
    [{}, { DEADAIR_TOKEN: "" }, "DEADAIR_TOKEN (--token) is not valid"],
    [
      { webhook: "ftp://hunter2" },
      {},
      /^--webhook is not valid\. Expected an http:\/\/ or https:\/\/ URL\.$/,
    ],
    [
      { tokenFile: "absent" },
      {},
      '--token-file "absent" is not valid. The file cannot be read (ENOENT).',
    ],
    [{ token: "a", tokenFile: "b" }, {}, "Give --token or --token-file, not both."],
    [{ token: "a", ingestToken: "a" }, {}, "must differ"],
    [{ kafka: ["k:9092"] }, {}, "--kafka needs --postgres as well."],
    [{ postgres: "postgres://u:hunter2@db" }, {}, /^--postgres needs --kafka as well\.$/],
    [
      { tlsCert: "package.json", tlsKey: "package.json" },
      {},
      "--tls-cert and --tls-key are not a PEM",
    ],
  ])("refuse %j %j, naming the flag", (flags, env, message) => {
    expect(() => serveSettings(flags, env)).toThrow(message);
  });

  it("have the tolerance that the judge has when it is given none", () => {
    expect(serveSettings({}, {}).tolerance).toBe(DEFAULT_TOLERANCE_MS);
  });
});
