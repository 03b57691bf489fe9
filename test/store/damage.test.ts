import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import {
  chmodSync,
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { describe, expect, it, onTestFinished } from "vitest";
import { STORE_FILE } from "../../store/sqlite/folder.js";
import { openEmbedded } from "../../store/sqlite/index.js";
import { BIN, deadair, scratchDir } from "../support/cli.js";
import { describeNeeding } from "../support/needs.js";
import { commit, healthyCall, judged } from "./support.js";

const PAGE_BYTES = 8192;
const SERVE = ["serve", "--port", "0", "--otlp-grpc-port", "0", "--otlp-http-port", "0"];

/** Two folders of 200 calls, whose newer half a crash left in the log of one. */
async function usedFolders() {
  const [stopped, crashed] = [scratchDir(), scratchDir()];
  for (const half of ["old", "new"]) {
    const { store, journal } = await openEmbedded(stopped);
    const updates = Array.from({ length: 100 }, (_, n) => judged(healthyCall(`${half}${n}`)));
    await commit(store, { updates });
    cpSync(stopped, crashed, { recursive: true });
    await journal.close().then(store.close);
  }
  return { stopped, crashed };
}

const contentsOf = (dir: string) =>
  readdirSync(dir).map((name) => [
    name,
    createHash("sha256")
      .update(readFileSync(join(dir, name)))
      .digest("hex"),
  ]);

const cutBy = (bytes: number) => (file: string) => truncateSync(file, statSync(file).size - bytes);

const LOSSES: [string, (file: string) => void, string][] = [
  ["deleted", (file) => rmSync(file), "is gone"],
  ["emptied", (file) => truncateSync(file), "is empty"],
  ["cut to a byte", (file) => truncateSync(file, 1), "is cut short"],
  ["cut to a page", (file) => truncateSync(file, PAGE_BYTES), "is cut short, to 8192 of"],
  ["zeroed", (file) => writeFileSync(file, Buffer.alloc(statSync(file).size)), "is not a database"],
];

describe("a database file that is not all there", () => {
  async function expectRefused(dir: string, cause: string) {
    const before = contentsOf(dir);
    await expect(openEmbedded(dir)).rejects.toThrow(
      new RegExp(`^The data folder ${dir} is damaged: deadair.db ${cause}.* Restore a backup`),
    );
    expect(contentsOf(dir)).toEqual(before);
  }

  it.each(LOSSES)("is refused, and nothing changes, when %s", async (_how, lose, cause) => {
    for (const dir of Object.values(await usedFolders())) {
      lose(join(dir, STORE_FILE));
      await expectRefused(dir, cause);
    }
  });

  it("is refused in a restored backup, which has no lock file, for one lost byte", async () => {
    const { stopped } = await usedFolders();
    rmSync(join(stopped, "deadair.lock"));
    cutBy(1)(join(stopped, STORE_FILE));
    await expectRefused(stopped, "is cut short");
  });

  it("stops every command that takes --data", async () => {
    const { stopped } = await usedFolders();
    truncateSync(join(stopped, STORE_FILE));
    const migrate = ["migrate", "--postgres", "postgres://127.0.0.1:1/unused"];
    for (const command of [SERVE, ["backup", scratchDir()], ["report"], ["rejudge"], migrate]) {
      expect(await deadair([...command, "--data", stopped])).toEqual({
        code: 2,
        stdout: "",
        stderr: expect.stringContaining("is damaged: deadair.db is empty. Restore a backup."),
      });
    }
  });

  it("opens whole when a crash came while its log was being folded in", async () => {
    const { stopped, crashed } = await usedFolders();
    const [folded, file] = [stopped, crashed].map((dir) => join(dir, STORE_FILE));
    // Pages are written in order, so the header comes first and the file grows last.
    expect(statSync(folded).size).toBeGreaterThan(statSync(file).size + 100);
    writeFileSync(file, readFileSync(folded).subarray(0, statSync(file).size + 100));
    const { store, journal } = await openEmbedded(crashed);
    onTestFinished(() => journal.close().then(store.close));
    for (const id of ["old0", "new99"]) expect(await store.findConversations(id)).toEqual([id]);
  });
});

describe("deadair backup", () => {
  it.each(["revisions", "conversations", "calls_time"])(
    "leaves no copy of a store with a damaged page in %s",
    async (name) => {
      const { stopped } = await usedFolders();
      const [file, backup] = [join(stopped, STORE_FILE), join(scratchDir(), "new")];
      const connection = new Sqlite(file);
      const leaf = "SELECT max(pageno) FROM dbstat WHERE name = ? AND pagetype = 'leaf'";
      const page = connection.prepare(leaf).pluck().get(name) as number;
      connection.close();
      const bytes = readFileSync(file).fill(0xab, (page - 1) * PAGE_BYTES, page * PAGE_BYTES);
      writeFileSync(file, bytes);

      expect(await deadair(["backup", backup, "--data", stopped])).toEqual({
        code: 2,
        stdout: "",
        stderr: expect.stringMatching(/is damaged: .*, so no backup was made\. Restore a backup/),
      });
      expect(existsSync(backup)).toBe(false);
      expect(readFileSync(file).equals(bytes)).toBe(true);
    },
  );
});

/** Root ignores file modes, unless it gives up the capabilities to. */
const OBEYING_MODES =
  process.getuid?.() === 0 ? ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] : [];

function nodeObeyingModes(...args: string[]) {
  const [command, ...rest] = [...OBEYING_MODES, process.execPath, ...args];
  return spawnSync(command, rest, { encoding: "utf8", timeout: 60_000 });
}

const fileModes = { name: "setpriv, for root", present: nodeObeyingModes("-v").status === 0 };

describeNeeding([fileModes], "a data folder that its user may not write", () => {
  it.each([
    ["", 0o500, SERVE],
    ["", 0o000, SERVE],
    [STORE_FILE, 0o400, SERVE],
    ["deadair.lock", 0o400, SERVE],
    ["", 0o500, ["rejudge"]],
    ["", 0o500, ["report"]],
    ["", 0o000, ["report"]],
  ])("is named with what to do, and left alone: %j, mode %i, %j", async (name, mode, command) => {
    const { stopped } = await usedFolders();
    const [path, before] = [join(stopped, name), contentsOf(stopped)];
    chmodSync(path, mode);
    const { status, stderr } = nodeObeyingModes(BIN, ...command, "--data", stopped);
    chmodSync(path, 0o700);
    expect(stderr).toMatch(new RegExp(`: ${path}\\S* is read-only .* as the folder's owner`));
    expect(status).toBe(2);
    expect(contentsOf(stopped)).toEqual(before);
  });
});
