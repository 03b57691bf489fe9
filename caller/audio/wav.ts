import { type Clip, toBytes, toSample } from "./pcm.js";

const PCM = 1;
const FLOAT = 3;
const A_LAW = 6;
const MU_LAW = 7;
const EXTENSIBLE = 0xfffe;
/** A program that writes to a pipe cannot go back to fill in a length, and leaves one this large. */
const PLACEHOLDER_LENGTH = 0x7fff_0000;
const ADVICE = "convert it to PCM WAV";

type Decode = (bytes: Buffer, at: number) => number;

/** By format tag and bits per sample. Each gives a value on the 16-bit scale. */
const DECODERS: Record<string, Decode> = {
  [`${PCM}/8`]: (bytes, at) => (bytes.readUInt8(at) - 128) * 256,
  [`${PCM}/16`]: (bytes, at) => bytes.readInt16LE(at),
  [`${PCM}/24`]: (bytes, at) => bytes.readIntLE(at, 3) / 256,
  [`${PCM}/32`]: (bytes, at) => bytes.readInt32LE(at) / 65_536,
  [`${FLOAT}/32`]: (bytes, at) => bytes.readFloatLE(at) * 32_768,
  [`${FLOAT}/64`]: (bytes, at) => bytes.readDoubleLE(at) * 32_768,
  [`${A_LAW}/8`]: (bytes, at) => fromALaw(bytes.readUInt8(at)),
  [`${MU_LAW}/8`]: (bytes, at) => fromMuLaw(bytes.readUInt8(at)),
};

const CODEC_NAMES: Record<number, string> = {
  [PCM]: "PCM of an unusual width",
  [FLOAT]: "floating-point samples of an unusual width",
  2: "ADPCM",
  17: "IMA ADPCM",
  49: "GSM",
  85: "MP3",
};

const OTHER_FORMATS: [RegExp, string][] = [
  [/^(ID3|\xff[\xe0-\xff])/, "MP3 or AAC"],
  [/^OggS/, "Ogg"],
  [/^fLaC/, "FLAC"],
  [/^FORM/, "AIFF"],
  [/^....ftyp/s, "MP4 audio"],
  [/^.E\xdf\xa3/s, "WebM"],
  [/^RIFX/, "big-endian WAV"],
  [/^RF64/, "RF64"],
  [/^version http/, "a Git LFS pointer"],
];

/** Reads a WAV file as mono. An error's message is a phrase to follow the file's name. */
export function readWav(file: Buffer): Clip {
  const magic = file.toString("latin1", 0, 12);
  if (!/^RIFF....WAVE/s.test(magic)) {
    const format = OTHER_FORMATS.find(([pattern]) => pattern.test(magic))?.[1];
    throw new Error(format ? `is ${format}: ${ADVICE}` : "is not a WAV file");
  }
  const format = findChunk(file, "fmt ");
  const data = findChunk(file, "data");
  if (!format || format.length < 16) throw new Error("has no whole format chunk");
  if (!data) throw new Error("has no data chunk");

  const stated = format.readUInt16LE(0);
  const tag = stated === EXTENSIBLE && format.length >= 26 ? format.readUInt16LE(24) : stated;
  const channels = format.readUInt16LE(2);
  const sampleRate = format.readUInt32LE(4);
  const bits = format.readUInt16LE(14);
  const decode = DECODERS[`${tag}/${bits}`];
  if (!decode) throw new Error(`holds ${CODEC_NAMES[tag] ?? `codec ${tag}`}: ${ADVICE}`);
  if (channels === 0) throw new Error("has no channels");
  if (sampleRate < 4000 || sampleRate > 384_000) {
    throw new Error(`has a sample rate of ${sampleRate} Hz: expected 4000 to 384000`);
  }
  const width = bits / 8;
  const samples = new Int16Array(Math.floor(data.length / (width * channels))).map((_, frame) => {
    let total = 0;
    for (let channel = 0; channel < channels; channel += 1) {
      total += decode(data, (frame * channels + channel) * width);
    }
    return toSample(total / channels);
  });
  return { sampleRate, samples };
}

function findChunk(file: Buffer, name: string): Buffer | undefined {
  for (let at = 12; at + 8 <= file.length; ) {
    const length = file.readUInt32LE(at + 4);
    const body = file.subarray(at + 8);
    if (file.toString("latin1", at, at + 4) === name) {
      if (length === 0 || length >= PLACEHOLDER_LENGTH) return body;
      if (length <= body.length) return body.subarray(0, length);
      throw new Error(`is cut short: ${body.length} of ${length} bytes are there`);
    }
    at += 8 + length + (length % 2);
  }
  return undefined;
}

function fromMuLaw(byte: number): number {
  const code = ~byte;
  const size = ((((code & 0x0f) << 3) + 0x84) << ((code >> 4) & 7)) - 0x84;
  return code & 0x80 ? -size : size;
}

function fromALaw(byte: number): number {
  const code = byte ^ 0x55;
  const exponent = (code >> 4) & 7;
  const fraction = ((code & 0x0f) << 4) + 8;
  const size = exponent === 0 ? fraction : (fraction + 0x100) << (exponent - 1);
  return code & 0x80 ? size : -size;
}

export function writeWav({ sampleRate, samples }: Clip): Buffer {
  const data = toBytes(samples);
  const header = Buffer.alloc(44);
  header.write("RIFF", 0);
  header.writeUInt32LE(36 + data.length, 4);
  header.write("WAVEfmt ", 8);
  header.writeUInt32LE(16, 16);
  header.writeUInt16LE(PCM, 20);
  header.writeUInt16LE(1, 22);
  header.writeUInt32LE(sampleRate, 24);
  header.writeUInt32LE(sampleRate * 2, 28);
  header.writeUInt16LE(2, 32);
  header.writeUInt16LE(16, 34);
  header.write("data", 36);
  header.writeUInt32LE(data.length, 40);
  return Buffer.concat([header, data]);
}
