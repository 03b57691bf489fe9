import { once } from "node:events";
import { request } from "node:http";
import { gzipSync } from "node:zlib";
import { describe, expect, it, vi } from "vitest";
import { MAX_REQUEST_BYTES } from "../../../collector/limits.js";
import { encode, encodeTraces, schema } from "../../support/encode-otlp.js";
import { anyValue, json, logs, SECRET, traces, turn } from "../support/otlp.js";
import { answered, asked, envelope, jsonLines, logLine } from "../support/rasa.js";
import { gzipBomb, startReceivers } from "../support/receivers.js";

const PROTOBUF = { "content-type": "application/x-protobuf" };
const GZIP = { "content-encoding": "gzip" };
const PATHS = ["/v1/traces", "/v1/logs", "/v1/rasa/events"];
const good = traces([turn()]);
const partlyBad = traces([turn(), turn(2, { spanId: "" })]);
const goodLogs = logs([{ body: anyValue(logLine()) }]);

const decode = async (type: string, response: Response) =>
  schema
    .lookupType(type)
    .decode(Buffer.from(await response.arrayBuffer()))
    .toJSON();

describe("OTLP over HTTP", () => {
  it.each([
    ["JSON", "/v1/traces", json(good), { "content-type": "Application/JSON; charset=utf-8" }, "{}"],
    ["protobuf", "/v1/traces?x=1", encodeTraces(good), PROTOBUF, ""],
    ["gzipped JSON", "/v1/traces", gzipSync(json(good)), GZIP, "{}"],
    ["gzipped protobuf", "/v1/traces", gzipSync(encodeTraces(good)), { ...PROTOBUF, ...GZIP }, ""],
    ["JSON logs", "/v1/logs", json(goodLogs), {}, "{}"],
    ["protobuf logs", "/v1/logs", encode("LogsRequest", goodLogs), PROTOBUF, ""],
  ])("takes %s, and answers in the same type", async (_name, path, body, headers, answer) => {
    const { post, sink } = await startReceivers();
    const response = await post(path, body, headers);
    expect([response.status, await response.text()]).toEqual([200, answer]);
    expect(response.headers.get("content-type")).toBe(
      answer ? "application/json" : "application/x-protobuf",
    );
    expect(sink.evidence).toHaveLength(1);
  });

  it("takes an empty request", async () => {
    const { post } = await startReceivers();
    expect((await post("/v1/traces", "{}")).status).toBe(200);
    expect((await post("/v1/traces", "", PROTOBUF)).status).toBe(200);
  });

  it("reports a partial success, and counts each span by what became of it", async () => {
    const { post, sink } = await startReceivers();
    const errorMessage = expect.stringMatching(/span's id/);
    expect(await (await post("/v1/traces", json(partlyBad))).json()).toEqual({
      partialSuccess: { rejectedSpans: "1", errorMessage },
    });
    expect(
      await decode("ExportResponse", await post("/v1/traces", encodeTraces(partlyBad), PROTOBUF)),
    ).toEqual({ partialSuccess: { rejected: "1", errorMessage } });
    await post("/v1/traces", json(traces([turn()], "other")));
    expect(sink.counts).toEqual({ "spans accepted": 2, "spans malformed": 2, "spans ignored": 1 });
    const badLogs = await post("/v1/logs", json(logs([{ body: anyValue("{oops") }])));
    expect(await badLogs.json()).toMatchObject({ partialSuccess: { rejectedLogRecords: "1" } });
  });

  it.each([
    ["broken JSON", `{"a": ${SECRET}`, {}, 400],
    ["broken gzip", "not gzip", GZIP, 400],
    ["gzip that is cut off", gzipSync(json(good)).subarray(0, -9), GZIP, 400],
    ["another type", "{}", { "content-type": "text/plain" }, 415],
    ["another compression", "{}", { "content-encoding": "br" }, 415],
    ["too large a body", Buffer.alloc(MAX_REQUEST_BYTES + 1), {}, 413],
  ])("refuses %s with a status, and counts it", async (_name, body, headers, status) => {
    const { post, sink } = await startReceivers();
    const response = await post("/v1/traces", body, headers);
    expect(response.status).toBe(status);
    expect(await response.json()).toEqual({
      code: expect.any(Number),
      message: expect.not.stringContaining("SECRET"),
    });
    expect(sink.counts).toEqual({ "spans refused": 1 });
  });

  it("refuses broken protobuf in protobuf", async () => {
    const { post } = await startReceivers();
    const response = await post("/v1/traces", "\n\u007f", PROTOBUF);
    expect(response.status).toBe(400);
    expect(await decode("RpcStatus", response)).toEqual({
      code: 3,
      message: "not valid OTLP protobuf",
    });
  });

  it("allows only POST, and leaves other paths alone", async () => {
    const { url, post } = await startReceivers();
    const response = await fetch(`${url}/v1/traces`);
    expect([response.status, response.headers.get("allow")]).toEqual([405, "POST"]);
    expect((await post("/v1/metrics", "{}")).status).toBe(404);
  });

  it("answers, and counts, only once the evidence is durable", async () => {
    const { post, sink } = await startReceivers();
    const release = sink.hold();
    const answered = vi.fn();
    const pending = post("/v1/traces", json(good)).then(answered);
    await expect.poll(() => sink.attempts, { timeout: 30_000 }).toBe(1);
    await post("/v1/traces", "{}");
    expect(answered).not.toHaveBeenCalled();
    expect(sink.counts).toEqual({});
    release();
    await pending;
    expect(sink.counts).toEqual({ "spans accepted": 1 });
  });

  it("asks for a retry when the store fails, without saying why", async () => {
    const { post, sink } = await startReceivers();
    sink.fail(1);
    const response = await post("/v1/traces", json(good));
    expect([response.status, response.headers.get("retry-after")]).toEqual([503, "2"]);
    expect(await response.text()).not.toContain("private");
    expect((await post("/v1/traces", json(good))).status).toBe(200);
    expect(sink.counts).toEqual({ "spans refused": 1, "spans accepted": 1 });
  });
});

describe("memory", () => {
  /** An empty request, padded with one unknown field, then one turn. */
  const largest = () => {
    const request = encodeTraces(good);
    const padding = encode("Span", { name: "x".repeat(MAX_REQUEST_BYTES - request.length - 5) });
    return Buffer.concat([padding, request]);
  };

  it("is bounded for requests in flight, and comes back when they end", async () => {
    const { post, sink } = await startReceivers();
    const body = gzipSync(largest(), { level: 1 });
    const release = sink.hold();
    const held: Promise<Response>[] = [];
    for (const attempts of [1, 2]) {
      held.push(post("/v1/traces", body, { ...PROTOBUF, ...GZIP }));
      await expect.poll(() => sink.attempts, { timeout: 60_000 }).toBe(attempts);
    }
    expect((await post("/v1/traces", "{}")).status).toBe(503);
    release();
    expect((await Promise.all(held)).map(({ status }) => status)).toEqual([200, 200]);
    expect((await post("/v1/traces", "{}")).status).toBe(200);
  });

  it("comes back from a sender that leaves in mid-request", async () => {
    const { url, sink } = await startReceivers();
    const sender = request(`${url}/v1/traces`, { method: "POST", headers: PROTOBUF }).on(
      "error",
      () => {},
    );
    sender.write(Buffer.alloc(1000), () => sender.destroy());
    await expect.poll(() => sink.counts, { timeout: 20_000 }).toEqual({ "spans refused": 1 });
  });

  it("is not spent on a body that announces no length and never ends", async () => {
    const { url } = await startReceivers();
    const sender = request(`${url}/v1/traces`, { method: "POST", headers: PROTOBUF }).on(
      "error",
      () => {},
    );
    sender.write(Buffer.alloc(MAX_REQUEST_BYTES + 1));
    const [response] = await once(sender, "response");
    expect(response.statusCode).toBe(413);
    sender.destroy();
  });

  it("is not spent on a 600 MB gzip bomb, even one that lies about its size", async () => {
    const { post } = await startReceivers();
    const bomb = await gzipBomb();
    // Inflating would find this damage and answer 400, so 413 shows that it never began.
    const damaged = Buffer.from(bomb).fill(0xff, 10, 40);
    const liar = Buffer.from(bomb).fill(0, bomb.length - 4);
    for (const body of [bomb, damaged, liar]) {
      expect((await post("/v1/traces", body, { ...PROTOBUF, ...GZIP })).status).toBe(413);
    }
  });
});

describe.each(PATHS)("access to %s", (path) => {
  const body = path.includes("events") ? json(asked()) : "{}";

  it("needs the ingest token, where there is one", async () => {
    const { post, sink } = await startReceivers({ token: "s3cret" });
    for (const authorization of ["", "s3cret", "Bearer s3cre", "Bearer s3cret1", "Basic s3cret"]) {
      const response = await post(path, body, { authorization });
      expect([response.status, response.headers.get("www-authenticate")]).toEqual([401, "Bearer"]);
    }
    expect(sink.attempts).toBe(0);
    expect((await post(path, body, { authorization: "bearer s3cret" })).status).toBe(200);
  });

  it("is closed to web pages", async () => {
    const { post, sink } = await startReceivers();
    for (const origin of ["https://example.com", "null"]) {
      expect((await post(path, body, { origin })).status).toBe(403);
    }
    expect(sink.attempts).toBe(0);
  });
});

describe("posted tracker events", () => {
  const events = [asked(), answered("succeeded")];

  it.each([
    ["one event", JSON.stringify(envelope(events[0]), null, 2), 1],
    ["an array", json(events), 2],
    ["JSON lines", jsonLines(...events.map(envelope)), 2],
    ["a saved tracker", json({ sender_id: "c1", events }), 2],
    ["an empty array", "[]", 0],
  ])("may be %s, of any content type", async (_name, body, accepted) => {
    const { post, sink } = await startReceivers();
    const response = await post("/v1/rasa/events", body, {
      "content-type": "application/x-www-form-urlencoded",
    });
    expect(await response.json()).toEqual({ accepted, ignored: 0, malformed: 0, problem: null });
    expect(sink.evidence).toHaveLength(accepted);
  });

  it("go on past a broken line, which the answer names", async () => {
    const { post, sink } = await startReceivers();
    const response = await post(
      "/v1/rasa/events",
      jsonLines(events[0], '{"event":', events[1], events[1]),
    );
    expect(await response.json()).toMatchObject({
      accepted: 3,
      malformed: 1,
      problem: expect.stringMatching(/^line 2: /),
    });
    expect(sink.counts).toEqual({ "events accepted": 3, "events malformed": 1 });
  });

  it.each([
    [SECRET, "line 1: not valid JSON"],
    [json(good), "line 1: not a tracker event"],
    [json(logLine()), "line 1: not a tracker event"],
    ["", "the body is empty"],
  ])("are refused when nothing can be read (%#)", async (body, error) => {
    const { post } = await startReceivers();
    const response = await post("/v1/rasa/events", body);
    expect([response.status, await response.json()]).toEqual([400, { error }]);
  });
});
