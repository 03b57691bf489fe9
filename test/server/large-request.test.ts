import { expect, it, onTestFinished } from "vitest";
import { span, traces } from "../collector/support/otlp.js";
import { scratchDir } from "../support/cli.js";
import { encodeTraces } from "../support/encode-otlp.js";
import { startServer } from "../support/server.js";

const CONVERSATIONS = 150_000;
const PATIENT = { timeout: 240_000, interval: 1000 };

it("works off one request of 150,000 conversations in a heap of 256 MiB, across a restart", async () => {
  const parts = Array.from({ length: CONVERSATIONS / 1000 }, (_, part) => {
    const spans = Array.from({ length: 1000 }, (_span, offset) => {
      const id = (part * 1000 + offset + 1).toString(16).padStart(32, "0");
      const attributes = {
        "rasa.conversation.id": id,
        "voice.turn.index": 1,
        "voice.latency.user_perceived_ms": 900,
      };
      return span("handle turn", attributes, { traceId: id });
    });
    return encodeTraces(traces(spans));
  });
  const dataDir = scratchDir();
  const start = async (grace: string) => {
    const server = await startServer(["--data", dataDir, "--grace", grace], {
      NODE_OPTIONS: "--max-old-space-size=256",
    });
    onTestFinished(() => void server.stop("SIGKILL"));
    return server;
  };

  const first = await start("1h");
  expect((await first.send(Buffer.concat(parts))).status).toBe(200);
  await expect.poll(() => first.metric("deadair_open_conversations"), PATIENT).toBe(CONVERSATIONS);
  await first.stop("SIGKILL");

  const second = await start("200ms");
  await expect.poll(() => second.metric("deadair_turns_total"), PATIENT).toBe(CONVERSATIONS);
  expect(await second.stop()).toBe(0);
}, 600_000);
