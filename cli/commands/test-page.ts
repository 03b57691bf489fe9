import { isIPv6 } from "node:net";
import { type Command, Option } from "commander";
import { RECEIVER_NAMES } from "../../alerts/receivers.js";
import { SEVERITIES } from "../../config/policy.js";
import { type Flags, resolve } from "../../config/setting.js";
import { SETTINGS } from "../../config/settings.js";
import { parseLinkUrl } from "../../config/values.js";
import { TEST_PAGE_MS } from "../../metrics/catalogue.js";
import type { TestPage } from "../../server/test-page.js";
import { askServer, refusal } from "../ask-server.js";
import { configOption, loadConfig } from "../config.js";
import { addFlags } from "../flags.js";

const TOKEN = { token: { ...SETTINGS.token, help: "the server's --token" } };
const ADDRESS = { publicUrl: SETTINGS.publicUrl, host: SETTINGS.host, port: SETTINGS.port };

export function register(program: Command): void {
  const command = program
    .command("test-page")
    .description("Have a running server send a test page, by the way that a real one takes.")
    .option(
      "--url <url>",
      "the server's web view (default: its public-url, or its host and port)",
      parseLinkUrl,
    )
    .addOption(
      new Option("--severity <severity>", "which receiver to test")
        .choices(SEVERITIES)
        .default("page"),
    )
    .addOption(configOption())
    .action(testPage);
  addFlags(command, TOKEN);
}

async function testPage(flags: Flags): Promise<void> {
  const { settings } = await loadConfig(flags);
  const { token } = resolve(TOKEN, flags, process.env, settings);
  const url = String(flags.url ?? addressOf(resolve(ADDRESS, {}, process.env, settings)));
  const path = `/api/test-page?severity=${flags.severity}`;
  const { status, text } = await askServer(url, path, token, "POST");
  const answer = parse(text);
  if (status !== 202 || !answer?.severity) {
    throw new Error(`${url} ${refusal("test page", status, answer?.error, token !== undefined)}`);
  }
  const { severity, webhook } = answer;
  console.log(
    [
      `${url} has started a test ${severity}. It resolves by itself after ${TEST_PAGE_MS / 1000} s.`,
      `  Alertmanager  Its receiver ${RECEIVER_NAMES[severity]} should get DeadairTestPage within seconds.`,
      `  Webhook       ${webhook ? "A test post is queued." : "The server has no --webhook."}`,
      "Only its arrival shows that paging works. If it does not come, follow the runbook DeadairTestPage.",
    ].join("\n"),
  );
}

function addressOf(server: { publicUrl?: string; host: string; port: number }): string {
  const { publicUrl, host, port } = server;
  const reachable = { "0.0.0.0": "127.0.0.1", "::": "::1" }[host] ?? host;
  return (
    publicUrl?.replace(/\/+$/, "") ??
    `http://${isIPv6(reachable) ? `[${reachable}]` : reachable}:${port}`
  );
}

function parse(text: string): (Partial<TestPage> & { error?: unknown }) | null {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}
