import { cpus, totalmem } from "node:os";

const BENCHMARKS = [
  "throughput",
  "live",
  "long",
  "scaling",
  "returning",
  "cluster",
  "views",
  "findings",
  "audit",
  "page",
  "livekit",
  "pipecat",
];

interface Benchmark {
  /** Prints its figures, and throws if one misses what it must reach. */
  run(): Promise<void>;
}

const asked = process.argv.slice(2);
const unknown = asked.find((name) => !BENCHMARKS.includes(name));
if (unknown !== undefined) {
  console.error(`There is no benchmark "${unknown}". Choose from: ${BENCHMARKS.join(", ")}.`);
  process.exit(2);
}

const memoryGiB = Math.round(totalmem() / 2 ** 30);
console.log(`Node ${process.version}, ${cpus().length} x ${cpus()[0]?.model}, ${memoryGiB} GiB`);
for (const name of asked.length > 0 ? asked : BENCHMARKS) {
  console.log(`\n## ${name}`);
  try {
    const benchmark: Benchmark = await import(`./${name}.js`);
    await benchmark.run();
  } catch (error) {
    console.error(`FAILED: ${error instanceof Error ? error.message : String(error)}`);
    process.exitCode = 1;
  }
}
