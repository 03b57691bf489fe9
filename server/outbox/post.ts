import { unescape as decodePercents } from "node:querystring";

/** `problem` never holds the URL or the answer's body, since either can hold a secret. */
export type PostResult =
  | { readonly status: "sent" }
  | { readonly status: "unavailable"; readonly problem: string; readonly retryAfterMs: number }
  | { readonly status: "refused"; readonly problem: string };

const TIMEOUT_MS = 10_000;
const RETRYABLE_CLIENT_ERRORS = [408, 425, 429];

/** Posts JSON. A user and password in the URL are sent as basic authentication. */
export async function postJson(
  address: string,
  body: string,
  nowMs: number,
  closing: AbortSignal,
): Promise<PostResult> {
  const url = new URL(address);
  const headers = new Headers({ "content-type": "application/json", "user-agent": "deadair" });
  if (url.username || url.password) {
    const credentials = Buffer.from(decodePercents(`${url.username}:${url.password}`));
    headers.set("authorization", `Basic ${credentials.toString("base64")}`);
    url.username = "";
    url.password = "";
  }

  // On Node 20, `AbortSignal.any` keeps every signal that it made for as long as `closing` lives.
  const request = new AbortController();
  const abort = (): void => request.abort();
  const timeout = setTimeout(abort, TIMEOUT_MS);
  closing.addEventListener("abort", abort);
  try {
    // Following a redirect would turn the POST into a GET, which can succeed and deliver nothing.
    const init = { method: "POST", headers, body, redirect: "manual" } as const;
    const response = await fetch(url, { ...init, signal: request.signal });
    await response.body?.cancel();
    return resultOf(response, nowMs);
  } catch (error) {
    const code = (error as { cause?: { code?: string } }).cause?.code ?? "no connection";
    const problem = request.signal.aborted ? `no answer in ${TIMEOUT_MS / 1000} s` : code;
    return { status: "unavailable", problem, retryAfterMs: 0 };
  } finally {
    clearTimeout(timeout);
    closing.removeEventListener("abort", abort);
  }
}

function resultOf({ ok, status, headers }: Response, nowMs: number): PostResult {
  if (ok) return { status: "sent" };
  const problem = `HTTP ${status}`;
  if (status < 500 && !RETRYABLE_CLIENT_ERRORS.includes(status)) {
    return { status: "refused", problem };
  }
  const retryAfter = headers.get("retry-after") ?? "";
  const retryAfterMs = /^\d+$/.test(retryAfter)
    ? Number(retryAfter) * 1000
    : Date.parse(retryAfter) - nowMs;
  return { status: "unavailable", problem, retryAfterMs: retryAfterMs || 0 };
}
