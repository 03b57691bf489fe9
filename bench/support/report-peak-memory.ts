import { existsSync, readFileSync, writeSync } from "node:fs";

// Loaded into a program with --import. At exit it writes the peak resident KiB to descriptor 3.

const STATUS = "/proc/self/status";

process.on("exit", () => {
  // On Linux, maxRSS starts at the size of the parent process, and VmHWM does not.
  const status = existsSync(STATUS) ? readFileSync(STATUS, "utf8") : "";
  writeSync(3, /VmHWM:\s*(\d+)/.exec(status)?.[1] ?? String(process.resourceUsage().maxRSS));
});
