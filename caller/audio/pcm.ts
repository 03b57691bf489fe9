/** Mono 16-bit samples. */
export interface Clip {
  readonly sampleRate: number;
  readonly samples: Int16Array;
}

/** About 40 dB below full scale: above a quiet room, and well below speech. */
const VOICE_LEVEL = 300;
/** Zero crossings of the resampling kernel on each side of its centre. */
const KERNEL_LOBES = 12;

export function durationMs({ samples, sampleRate }: Clip): number {
  return (samples.length * 1000) / sampleRate;
}

export function isVoice(sample: number): boolean {
  return Math.abs(sample) > VOICE_LEVEL;
}

export function isSilent(samples: Int16Array): boolean {
  return samples.every((sample) => sample === 0);
}

export function toSample(value: number): number {
  return Math.max(-32_768, Math.min(32_767, Math.round(value)));
}

export function toBytes(samples: Int16Array): Buffer {
  const bytes = Buffer.alloc(samples.length * 2);
  for (let at = 0; at < samples.length; at += 1) bytes.writeInt16LE(samples[at] ?? 0, at * 2);
  return bytes;
}

export function fromBytes(bytes: Buffer): Int16Array {
  const samples = new Int16Array(bytes.length >> 1);
  for (let at = 0; at < samples.length; at += 1) samples[at] = bytes.readInt16LE(at * 2);
  return samples;
}

/**
 * `count` samples of a clip at another rate, from sample `from` of the result. Working a frame at a
 * time keeps a long clip from holding up the call. Past the clip's end there is silence.
 */
export function resample(clip: Clip, sampleRate: number, from: number, count: number): Int16Array {
  const result = new Int16Array(count);
  if (sampleRate === clip.sampleRate) {
    result.set(clip.samples.subarray(from, from + count));
    return result;
  }
  const step = clip.sampleRate / sampleRate;
  // Going down, the kernel widens to filter out what the lower rate cannot hold.
  const stretch = Math.max(1, step);
  const reach = KERNEL_LOBES * stretch;
  return result.map((_, at) => {
    const centre = (from + at) * step;
    let total = 0;
    for (let source = Math.ceil(centre - reach); source <= centre + reach; source += 1) {
      total += (clip.samples[source] ?? 0) * lanczos((source - centre) / stretch);
    }
    return toSample(total / stretch);
  });
}

function lanczos(distance: number): number {
  if (distance === 0) return 1;
  const angle = Math.PI * distance;
  return (KERNEL_LOBES * Math.sin(angle) * Math.sin(angle / KERNEL_LOBES)) / angle ** 2;
}
