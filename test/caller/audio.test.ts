import { describe, expect, it } from "vitest";
import { resample } from "../../caller/audio/pcm.js";
import { readWav, writeWav } from "../../caller/audio/wav.js";
import { FrameReader } from "../../caller/protocol.js";
import { tone } from "./support/stand-in.js";

function wav(hex: string, { tag = 1, bits = 16, channels = 1, rate = 8000 } = {}) {
  const file = Buffer.concat([
    writeWav({ sampleRate: rate, samples: new Int16Array() }),
    Buffer.from(hex, "hex"),
  ]);
  file.writeUInt16LE(tag, 20);
  file.writeUInt16LE(channels, 22);
  file.writeUInt16LE(bits, 34);
  file.writeUInt32LE(hex.length / 2, 40);
  return file;
}

describe("a WAV file", () => {
  it.each([
    ["8-bit", wav("c040", { bits: 8 }), [16_384, -16_384]],
    ["24-bit", wav("0000400000c0", { bits: 24 }), [16_384, -16_384]],
    ["32-bit", wav("00000040", { bits: 32 }), [16_384]],
    [
      "floating-point, past full scale",
      wav("0000003f00000040", { tag: 3, bits: 32 }),
      [16_384, 32_767],
    ],
    ["μ-law", wav("ff0080", { tag: 7, bits: 8 }), [0, -32_124, 32_124]],
    ["A-law", wav("d52aaa", { tag: 6, bits: 8 }), [8, -32_256, 32_256]],
    ["stereo", wav("0040002000400000", { channels: 2 }), [12_288, 8192]],
    ["written to a pipe", wav("0040").fill(0xff, 40, 44), [16_384]],
  ])("is read as mono when %s", (_, file, samples) => {
    expect([...readWav(file).samples]).toEqual(samples);
  });

  it("is read past an odd-sized chunk, and not into a trailing one", () => {
    const file = wav("0040");
    const note = Buffer.from("LIST\x03\0\0\0abc\0", "latin1");
    expect([
      ...readWav(Buffer.concat([file.subarray(0, 36), note, file.subarray(36), note])).samples,
    ]).toEqual([16_384]);
  });

  it.each([
    [Buffer.from("ID3\x04"), "is MP3"],
    [Buffer.from("OggS"), "is Ogg"],
    [Buffer.alloc(0), "is not a WAV file"],
    [wav("00", { tag: 17, bits: 4 }), "holds IMA ADPCM"],
    [wav("0040", { channels: 0 }), "has no channels"],
    [wav("0040", { rate: 0 }), "sample rate of 0 Hz"],
    [wav("00400040").subarray(0, 46), "is cut short: 2 of 4 bytes"],
    [wav("").subarray(0, 36), "has no data chunk"],
  ])("is refused, naming the cause (%#)", (file, message) => {
    expect(() => readWav(file)).toThrow(message);
  });
});

describe("resampling", () => {
  const worst = (left: Int16Array, right: Int16Array) =>
    Math.max(...left.map((one, at) => Math.abs(one - (right[at] ?? 0))));

  it.each([
    [44_100, 8000],
    [8000, 48_000],
    [22_050, 24_000],
  ])("keeps a tone's pitch and level from %i to %i Hz", (from, to) => {
    const clip = { sampleRate: from, samples: tone(from, from) };
    expect(worst(resample(clip, to, 1000, 500), tone(500, to, 1000))).toBeLessThan(40);
  });

  it("removes a tone that the lower rate cannot hold, rather than fold it down", () => {
    const clip = { sampleRate: 48_000, samples: tone(48_000, 48_000, 0, 6000) };
    expect(worst(resample(clip, 8000, 1000, 500), new Int16Array(500))).toBeLessThan(40);
  });
});

it("joins a sample that two frames share", () => {
  const reader = new FrameReader();
  const read = (hex: string) =>
    reader.read(JSON.stringify({ audio: Buffer.from(hex, "hex").toString("base64") }));
  expect([read("010002"), read("01")]).toMatchObject([
    { samples: Int16Array.of(1) },
    { samples: Int16Array.of(258) },
  ]);
});
