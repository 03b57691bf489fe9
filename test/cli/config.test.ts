import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { deadair, fileWith, scratchDir } from "../support/cli.js";
import { startServer } from "../support/server.js";

function folderWith(text: string) {
  const dir = scratchDir();
  writeFileSync(join(dir, "deadair.yaml"), text);
  return dir;
}

it.each(["check", "serve", "rejudge"])(
  "%s stops at a bad file, and writes nothing",
  async (command) => {
    const cwd = folderWith("port: 0\ngrase: 2s\ntolerance: 3\n");
    expect(await deadair([command], { cwd })).toEqual({
      code: 2,
      stdout: "",
      stderr: `deadair: using deadair.yaml
deadair: deadair.yaml:2: grase is not a key. Did you mean grace?
deadair: deadair.yaml:3: tolerance: Expected a duration such as 500ms, 10s or 35d.
`,
    });
    expect(readdirSync(cwd)).toEqual(["deadair.yaml"]);
  },
);

it("check takes --config over the variable, and that over the folder's file", async () => {
  const [cwd, good] = [folderWith("bad: 1"), fileWith("grace: 1s")];
  expect(
    await deadair(["check"], { cwd, env: { DEADAIR_CONFIG: good, DEADAIR_GRASE: "1s" } }),
  ).toEqual({
    code: 0,
    stdout: `${good} is valid.\n`,
    stderr: expect.stringMatching(/^deadair: warning: DEADAIR_GRASE .* DEADAIR_GRACE\?\n$/),
  });
  expect(
    await deadair(["check", "--config", "none.yaml"], { cwd, env: { DEADAIR_CONFIG: good } }),
  ).toMatchObject({
    code: 2,
    stderr: "deadair: The configuration none.yaml does not exist.\n",
  });
});

it("holds the served report and the command's to the file's objectives, and an agent to its own", async () => {
  const config = fileWith(`
objectives: [{wait: answer, within: 6s, target: 99%}]
agents: {cards: {objectives: [{wait: answer, within: 4s}]}}`);
  const server = await startServer(["--config", config]);
  onTestFinished(async () => void (await server.stop()));
  const answer = ({ objectives }: any) => [
    objectives.answer.threshold_ms,
    objectives.answer.target,
  ];
  const report = async (...args: string[]) =>
    answer(
      JSON.parse(
        (await deadair(["report", "--format", "json", "--agent", "cards", ...args])).stdout,
      ),
    );

  expect(answer(await server.json("/api/report"))).toEqual([6000, 0.99]);
  expect(answer(await server.json("/api/report?agent=cards"))).toEqual([4000, 0.99]);
  const local = ["--config", config, "--data", server.dataDir];
  expect(await report(...local)).toEqual([4000, 0.99]);
  expect(await report(...local, "--objective", "wait=answer,within=7s")).toEqual([7000, 0.99]);
  const stricter = fileWith("objectives: [{wait: answer, within: 3s, target: 99.9%}]");
  expect(await report("--url", server.url, "--config", stricter)).toEqual([3000, 0.999]);
});
