import { execFile, execFileSync } from "node:child_process";
import { chownSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { programPath } from "./find-program.js";
import { freePort, LOOPBACK, type Service, serviceDir, startService } from "./service.js";

export interface Postgres extends Service {
  /** The `postgres` database. Any password is accepted. */
  readonly url: string;
  /** Creates an empty database, and returns its URL. */
  createDatabase(): Promise<string>;
}

const run = promisify(execFile);

/** PostgreSQL refuses to run as root. */
function unprivilegedUser(): { uid: number; gid: number } | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const id = (flag: string): number => Number(execFileSync("id", [flag, "postgres"]));
  return { uid: id("-u"), gid: id("-g") };
}

/** `settings` are those of postgresql.conf. */
export async function startPostgres(
  settings: Readonly<Record<string, string | number>> = {},
): Promise<Postgres> {
  const program = (name: string): string => join(programPath("postgres"), name);
  const dir = serviceDir("postgres");
  const user = unprivilegedUser();
  if (user) chownSync(dir, user.uid, user.gid);
  const initdb = ["--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C"];
  await run(program("initdb"), [...initdb, "--no-sync", "data"], { ...user, cwd: dir });

  const port = await freePort();
  const all = { listen_addresses: LOOPBACK, port, unix_socket_directories: "", ...settings };
  const service = await startService({
    dir,
    command: program("postgres"),
    args: ["-D", "data", ...Object.entries(all).map(([name, value]) => `--${name}=${value}`)],
    spawn: user,
    // SIGTERM would wait for every client to leave, and SIGKILL would strand the backends.
    stopSignal: "SIGINT",
    killSignal: "SIGQUIT",
    isReady: (output) => output.includes("ready to accept connections"),
  });

  const urlOf = (database: string): string => `postgres://postgres@${LOOPBACK}:${port}/${database}`;
  let databases = 0;
  return {
    ...service,
    url: urlOf("postgres"),
    async createDatabase(): Promise<string> {
      databases += 1;
      const name = `deadair_${databases}`;
      await run(program("createdb"), [`--maintenance-db=${urlOf("postgres")}`, name]);
      return urlOf(name);
    },
  };
}
