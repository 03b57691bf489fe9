export async function askServer(
  url: string,
  path: string,
  token: string | undefined,
  method = "GET",
): Promise<{ status: number; text: string }> {
  const headers = {
    accept: "application/json",
    ...(token && { authorization: `Bearer ${token}` }),
  };
  try {
    // A redirect usually leads to a sign-in page, which would hide what went wrong.
    const response = await fetch(`${url}${path}`, { method, headers, redirect: "manual" });
    return { status: response.status, text: await response.text() };
  } catch (error) {
    const { cause, message } = error as Error & { cause?: NodeJS.ErrnoException };
    const code = cause?.code ?? cause?.message ?? message;
    const advice = /CERT|SIGNATURE/.test(code)
      ? "To trust a private authority, set NODE_EXTRA_CA_CERTS."
      : "Check that the server is running, and that --url is its web view's address.";
    throw new Error(`${url} gave no answer (${code}). ${advice}`);
  }
}

/** Why a server did not give what was `wanted`, as the rest of a sentence about it. */
export function refusal(wanted: string, status: number, error: unknown, hasToken: boolean): string {
  if (status === 401) {
    return hasToken
      ? "refused the token. Give the server's --token, and not its --ingest-token."
      : "needs a token. Give --token, --token-file or DEADAIR_TOKEN.";
  }
  if (status >= 300 && status < 400) {
    return `redirects elsewhere (HTTP ${status}). Give the address that answers without a redirect.`;
  }
  if (status === 200 || status === 404) {
    return `has no deadair ${wanted} (HTTP ${status}). Give the web view's address, with no page after it. Its port is 9464 by default.`;
  }
  return `answered HTTP ${status}.${typeof error === "string" ? ` ${error}` : ""}`;
}
