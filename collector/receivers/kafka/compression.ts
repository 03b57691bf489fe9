import { compressionsAlgorithms } from "@platformatic/kafka";
import { decompress as decompressZstd } from "fzstd";

type Decompress = (batch: Buffer) => Buffer;

const SNAPPY_JAVA_MAGIC = Buffer.from("\x82SNAPPY\0", "latin1");
/** The magic, and two version numbers. */
const SNAPPY_JAVA_HEADER_BYTES = 16;
const BLOCK_LENGTH_BYTES = 4;

const { gzip, snappy, lz4 } = compressionsAlgorithms;
const decompressSnappyBlock = snappy.decompressSync;

const DECOMPRESSORS = {
  gzip: gzip.decompressSync,
  lz4: lz4.decompressSync,
  snappy: decompressSnappy,
  // The client leaves this to Node, and Node 20 has none.
  zstd: (batch) => Buffer.from(decompressZstd(batch)),
} satisfies Record<string, Decompress>;

/** Makes every Kafka client of this process read all of Kafka's codecs. The client has no option for it. */
export function installCodecs(): void {
  for (const [name, decompress] of Object.entries(DECOMPRESSORS)) {
    Object.assign(compressionsAlgorithms[name as keyof typeof DECOMPRESSORS], {
      decompressSync(batch: Buffer): Buffer {
        try {
          return decompress(batch);
        } catch (error) {
          // The codecs' own messages, such as "unreachable", name nothing.
          throw new Error(`a ${name} batch cannot be decompressed: ${(error as Error).message}`);
        }
      },
    });
  }
}

/** librdkafka writes one bare block. Java producers, and brokers, write a header and many blocks. */
function decompressSnappy(batch: Buffer): Buffer {
  if (!SNAPPY_JAVA_MAGIC.equals(batch.subarray(0, SNAPPY_JAVA_MAGIC.length))) {
    return decompressSnappyBlock(batch);
  }
  const blocks: Buffer[] = [];
  for (let end = SNAPPY_JAVA_HEADER_BYTES; end < batch.length; ) {
    const start = end + BLOCK_LENGTH_BYTES;
    end = start + batch.readUInt32BE(end);
    blocks.push(decompressSnappyBlock(batch.subarray(start, end)));
  }
  return Buffer.concat(blocks);
}
