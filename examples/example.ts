// Two calls in which the question makes no sound: one pages, and the guard prevents the other.
import { Argument, program } from "commander";
import { resultOf } from "./check.js";
import { FRAMEWORKS, type Framework, install, makeCalls } from "./live-calls.js";
import { startLocalServer, verdictsOn } from "./local-server.js";

const HEADLINES = {
  page: "PAGE: a caller said yes to a question that was not delivered.",
  prevented: "Prevented: it is a finding, and nobody is paged.",
  review: "It needs review.",
  clear: "Nothing was found.",
};

const TRANSFERS = { succeeded: "sent the money", failed: "failed", refused: "refused" };

async function run(framework: Framework): Promise<void> {
  install(framework);
  const server = await startLocalServer(() => {});
  console.log(
    `A real ${framework} agent takes two calls, with a stand-in caller, model and speech provider.\n` +
      "In each, the provider returns no audio for the question, and the caller says yes anyway.\n" +
      "Calls run in real time: about 40 s.",
  );
  const calls = ["tts_empty:off", "tts_empty:on"];
  for (const truth of await makeCalls(framework, calls, { otlpUrl: server.otlpHttpUrl })) {
    if (truth.error) throw new Error(`A call failed: ${truth.error}. The machine may be too busy.`);
    const judged = await verdictsOn(server.url, truth.trace_id);
    const { question, question_again: again } = truth.lines;
    console.log(`\nWith the guard ${truth.guard}`);
    console.log(`  The question  played ${question?.played_ms} of ${question?.full_ms} ms`);
    if (again) console.log(`  Asked again   played ${again.played_ms} of ${again.full_ms} ms`);
    console.log(`  The tool      ${truth.transfers.map((one) => TRANSFERS[one]).join(", then ")}`);
    console.log(`  deadair       ${HEADLINES[resultOf(judged)]}`);
    console.log(`                ${judged.confirmations[0]?.reason}`);
    console.log(`                ${server.url}/calls/${truth.trace_id}`);
  }
  console.log(`\nThe agent is examples/${framework}/agent.py.`);
  if (process.stdout.isTTY) console.log("The links work until you press Ctrl+C.");
  else await server.close();
}

await program
  .name("npm run example")
  .addArgument(new Argument("<framework>").choices(FRAMEWORKS))
  .showHelpAfterError()
  .action(run)
  .parseAsync()
  .catch((error: Error) => program.error(error.message, { exitCode: 2 }));
