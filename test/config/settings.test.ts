import { describe, expect, it } from "vitest";
import { serveSettings } from "../../config/settings.js";
import { DEFAULT_TOLERANCE_MS } from "../../processor/judge.js";
import { fileWith } from "../support/cli.js";

describe("settings", () => {
  it("have the documented defaults", () => {
    expect(serveSettings({}, {})).toMatchObject({
      host: "127.0.0.1",
      port: 9464,
      otlpGrpcPort: 4317,
      otlpHttpPort: 4318,
      grace: 10_000,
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

  it.each([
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
