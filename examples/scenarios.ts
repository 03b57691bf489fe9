// Runs every scenario live through the real server, and holds the results against the truth.
import { Argument, Option, program } from "commander";
import { isBlindSpot, mistakesIn, resultOf, worstWaitErrorMs } from "./check.js";
import { FRAMEWORKS, type Framework, install, makeCalls, SCENARIOS } from "./live-calls.js";
import { startLocalServer, verdictsOn } from "./local-server.js";

const WAIT_TOLERANCE_MS = 100;
const COLUMN_WIDTHS = [22, 9, 16, 16, 11, 20, 12];

interface Options {
  readonly only: string[];
  readonly guard: string[];
  readonly streaming?: true;
  readonly atOnce: string;
}

function printRow(...cells: string[]): void {
  console.log(
    cells
      .map((cell, at) => cell.padEnd(COLUMN_WIDTHS[at] ?? 0))
      .join("")
      .trimEnd(),
  );
}

async function run(framework: Framework, options: Options): Promise<void> {
  install(framework);
  const paged = new Set<string | null>();
  const server = await startLocalServer(({ finding }) => {
    if (finding.accepted_undelivered) paged.add(finding.trace_id);
  });
  const isStreaming = options.streaming ?? false;
  const calls = options.guard.flatMap((guard) => options.only.map((name) => `${name}:${guard}`));
  console.log(`Making ${calls.length} calls in real time, ${options.atOnce} at once.`);
  const truths = await makeCalls(framework, calls, {
    otlpUrl: server.otlpHttpUrl,
    isStreaming,
    atOnce: Number(options.atOnce),
    onCallEnd: () => process.stdout.write("."),
  });

  console.log("\n");
  printRow("scenario", "guard", "really played", "delivery", "result", "transfers", "waits within");
  let wrong = 0;
  for (const truth of truths) {
    const judged = await verdictsOn(server.url, truth.trace_id);
    const mistakes = mistakesIn(truth, judged, isStreaming);
    const result = resultOf(judged);
    if (paged.has(truth.trace_id) && result !== "page") mistakes.push("a page was taken back");
    // The agent believes that it played that question, and so times it.
    const errorMs = truth.scenario === "output_lost" ? null : worstWaitErrorMs(truth, judged);
    if (Number(errorMs) > WAIT_TOLERANCE_MS) {
      mistakes.push(`a wait was ${errorMs} ms out; the agent stalled for ${truth.stalled_ms} ms`);
    }
    const question = truth.lines.question ?? truth.lines.long_question;
    printRow(
      truth.scenario,
      truth.guard,
      `${question?.played_ms}/${question?.full_ms} ms`,
      judged.confirmations[0]?.delivery ?? "-",
      isBlindSpot(truth, isStreaming) && result === "clear" ? "unseen" : result,
      truth.transfers.join(" ") || "-",
      errorMs === null ? "-" : `${errorMs} ms`,
    );
    for (const mistake of mistakes) console.log(`  WRONG ${mistake}`);
    if (mistakes.length > 0) wrong += 1;
  }
  console.log(`\n${truths.length - wrong} of ${calls.length} calls came out as they should.`);
  process.exitCode = wrong > 0 ? 1 : 0;
  await server.close();
}

const names = Object.keys(SCENARIOS);
await program
  .name("npm run scenarios --")
  .addArgument(new Argument("<framework>").choices(FRAMEWORKS))
  .addOption(new Option("--only <scenario...>").choices(names).default(names, "all"))
  .addOption(
    new Option("--guard <mode...>", "lenient lets a yes halfway stand")
      .choices(["off", "on", "watch", "lenient"])
      .default(["off", "on"]),
  )
  .option("--streaming", "make speech by stream, not by request")
  .option("--at-once <calls>", "how many run together", "4")
  .showHelpAfterError()
  .action(run)
  .parseAsync()
  .catch((error: Error) => program.error(error.message, { exitCode: 2 }));
