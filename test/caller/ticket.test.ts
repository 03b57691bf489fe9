import { describe, expect, it, onTestFinished, vi } from "vitest";
import { encodeReport, keepTicket, sendReport } from "../../caller/meter/index.js";
import { signTicket } from "../../index.js";
import { startServer } from "../support/server.js";
import { ASK_AND_CONFIRM, simulate } from "./support/simulate.js";
import { confirmation } from "./support/stand-in.js";

const KEY = "0123456789abcdef".repeat(2);
const PAGE = "https://app.example.com";
const PATIENCE = { timeout: 30_000 };

describe("a kept ticket", () => {
  function kept(...answers: (() => Promise<string>)[]) {
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    const errors: unknown[] = [];
    const ticket = keepTicket(
      () => (answers.shift() as () => Promise<string>)(),
      (error) => errors.push(error),
    );
    const after = (ms: number) => vi.advanceTimersByTimeAsync(ms).then(() => ticket.current);
    return { ticket, after, errors };
  }
  const answer = (text: string) => async () => text;

  it("is renewed each minute, and outlasts its stopping", async () => {
    const { ticket, after } = kept(answer("1.aa.bb\n"), answer("2.aa.bb"));
    expect([await after(59_999), await after(1)]).toEqual(["1.aa.bb", "2.aa.bb"]);
    ticket.stop();
    expect([vi.getTimerCount(), ticket.current]).toEqual([0, "2.aa.bb"]);
  });

  it("stays through a failure, an error page and no answer, and is soon asked for again", async () => {
    const { after, errors } = kept(
      answer("1.aa.bb"),
      () => Promise.reject(new Error("offline")),
      answer("<h1>Bad gateway</h1>"),
      () => new Promise(() => {}),
      answer("2.aa.bb"),
    );
    expect([await after(74_999), await after(1), errors.length]).toEqual(["1.aa.bb", "2.aa.bb", 2]);
  });

  it("is not renewed by an answer that comes after it was stopped", async () => {
    const { ticket, after } = kept(answer("1.aa.bb"));
    ticket.stop();
    expect([await after(0), vi.getTimerCount()]).toEqual(["1.aa.bb", 0]);
  });
});

describe("a server's browser route", () => {
  async function serve(...args: string[]) {
    const server = await startServer(args);
    onTestFinished(async () => void (await server.stop()));
    return server;
  }

  it("asks for review of a stranger's report, and pages once its caller's says the same", async () => {
    const server = await serve("--caller-origin", PAGE, "--caller-key", KEY);
    const { agent, recording } = simulate(
      `timeout: 3s\n${ASK_AND_CONFIRM}    even_if_silent: true\n`,
      {
        replies: confirmation({ drop: "audio" }),
      },
    );
    const reportAll = async (headers: object) => {
      for (const report of recording.reports) {
        const body = JSON.stringify(encodeReport(report));
        const init = { method: "POST", body, headers: { origin: PAGE, ...headers } };
        expect((await fetch(`${server.url}/v1/caller`, init)).status).toBe(200);
      }
    };
    const call = () => server.json("/api/calls/c1");
    await server.send(agent.finish());
    await reportAll({});
    await expect.poll(call, PATIENCE).toMatchObject({
      confirmations: [{ delivery: "sent", accepted_undelivered: false }],
      unbound_events: [{ reason: expect.stringContaining("had no ticket") }],
    });
    expect(await server.metric("deadair_accepted_undelivered_total")).toBe(0);

    await reportAll({ authorization: `Bearer ${signTicket({ key: KEY, conversationId: "c1" })}` });
    await expect.poll(call, PATIENCE).toMatchObject({
      confirmations: [{ delivery: "zero_playback", accepted_undelivered: true }],
      unbound_events: [],
    });
    expect(server.logs().filter(({ msg }) => msg.includes("--caller-key"))).toEqual([]);
    expect(server.output()).not.toContain(KEY);
  });

  it("has the meter say why a report was not believed", async () => {
    const server = await serve("--caller-origin", PAGE, "--caller-key", KEY);
    const [report] = simulate(ASK_AND_CONFIRM, { replies: confirmation() }).recording.reports;
    const send = (ticket?: string) => sendReport(`${server.url}/v1/caller`, report, { ticket });
    await expect(send()).rejects.toThrow("403: this origin is not a --caller-origin");

    // A browser adds the origin by itself.
    const nodeFetch = fetch;
    vi.stubGlobal("fetch", (url: string, init: RequestInit) =>
      nodeFetch(url, { ...init, headers: { ...init.headers, origin: PAGE } }),
    );
    onTestFinished(() => void vi.unstubAllGlobals());
    const options = { key: KEY, conversationId: "c1" };
    await expect(send()).rejects.toThrow("there is no ticket");
    await expect(send(signTicket(options, 0))).rejects.toThrow("has expired");
    await expect(send(signTicket(options))).resolves.toBeUndefined();
  });

  it.each([
    ["--caller-origin", PAGE, "Set --caller-key"],
    ["--caller-key", KEY, "until --caller-origin"],
  ])("warns at the start of %s alone", async (flag, value, warning) => {
    expect((await serve(flag, value)).output()).toContain(warning);
  });

  it("does not start with a weak key", async () => {
    await expect(serve("--caller-origin", PAGE, "--caller-key", "hunter2")).rejects.toThrow(
      /exited with 2: .*--caller-key/s,
    );
  });
});
