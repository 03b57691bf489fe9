import { existsSync, readFileSync } from "node:fs";

/** Written by the build. It is absent when the source runs directly, as in unit tests. */
export const BUILD_STAMP_URL = new URL("./build-stamp.txt", import.meta.url);

/** The version and commit of this program, such as `0.1.0+3f2a9c1`. */
export const BUILD = existsSync(BUILD_STAMP_URL)
  ? readFileSync(BUILD_STAMP_URL, "utf8")
  : "unbuilt";
