import { z } from "zod";
import { isObject } from "../collector/json.js";
import { fromBytes, toBytes } from "./audio/pcm.js";

// The frames of Rasa's `browser_audio` channel.

export const SOCKET_PATH = "/webhooks/browser_audio/websocket";
export const MAX_FRAME_BYTES = 16 * 1024 * 1024;
export const SAMPLE_RATES = [8000, 16_000, 24_000, 48_000];

export const LATENCY = z.object({
  rasa_processing_latency_ms: z.number().nullish(),
  tts_first_byte_latency_ms: z.number().nullish(),
  tts_complete_latency_ms: z.number().nullish(),
});
export type Latency = z.infer<typeof LATENCY>;

export type Frame =
  | { readonly kind: "handshake"; readonly sampleRate: number }
  | { readonly kind: "audio"; readonly samples: Int16Array }
  | { readonly kind: "text"; readonly text: string }
  | { readonly kind: "marker"; readonly id: string; readonly latency: Latency | null }
  | { readonly kind: "interrupt" };

/** `unknown` is an object that both sides ignore. `broken` is one that ends a call. */
export type Reading = Frame | { readonly kind: "unknown" } | { kind: "broken"; problem: string };

/** Reads one side's frames. It keeps the odd byte of a sample that two frames share. */
export class FrameReader {
  #oddByte: Buffer = Buffer.alloc(0);

  read(text: string): Reading {
    const frame = parseOrNull(text);
    if (!isObject(frame)) return { kind: "broken", problem: "a frame that is not a JSON object" };
    if (frame.type === "handshake") {
      const sampleRate = SAMPLE_RATES.find((rate) => rate === frame.sample_rate);
      if (sampleRate) return { kind: "handshake", sampleRate };
      return { kind: "broken", problem: `a sample rate other than ${SAMPLE_RATES.join(", ")}` };
    }
    if ("audio" in frame) return this.#readAudio(frame.audio);
    if (typeof frame.text === "string" && frame.text) return { kind: "text", text: frame.text };
    if ("marker" in frame) {
      const { marker: id, latency } = frame;
      if (typeof id !== "string") return { kind: "broken", problem: "a marker with no id" };
      return { kind: "marker", id, latency: LATENCY.safeParse(latency).data ?? null };
    }
    return { kind: frame.interruptPlayback === true ? "interrupt" : "unknown" };
  }

  #readAudio(base64: unknown): Reading {
    if (typeof base64 !== "string" || /[^\w+/=\s-]/.test(base64)) {
      return { kind: "broken", problem: "audio that is not base64" };
    }
    const bytes = Buffer.concat([this.#oddByte, Buffer.from(base64, "base64")]);
    this.#oddByte = bytes.subarray(bytes.length - (bytes.length % 2));
    return { kind: "audio", samples: fromBytes(bytes) };
  }
}

export function writeFrame(frame: Frame): string {
  switch (frame.kind) {
    case "handshake":
      return JSON.stringify({ type: "handshake", sample_rate: frame.sampleRate });
    case "audio":
      return JSON.stringify({ audio: toBytes(frame.samples).toString("base64") });
    case "text":
      return JSON.stringify({ text: frame.text });
    case "marker":
      return JSON.stringify({ marker: frame.id, latency: frame.latency ?? undefined });
    case "interrupt":
      return JSON.stringify({ interruptPlayback: true });
  }
}

export function parseOrNull(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}
