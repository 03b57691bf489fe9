const RENEW_MS = 60_000;
const RETRY_MS = 5000;
const FORM = /^\d+\.[0-9a-f]+\.[0-9a-f]+$/i;

export interface KeptTicket {
  /** The latest ticket; undefined until the first has come. */
  readonly current: string | undefined;
  /** Call it when the call ends. `current` stays, for the last report. */
  stop(): void;
}

/**
 * Asks your back end for a ticket now and every minute. A page that is closing cannot wait for an
 * answer, so its last report needs a ticket that is already in hand.
 */
export function keepTicket(
  fetchTicket: () => Promise<string>,
  onError: (error: unknown) => void = console.warn,
): KeptTicket {
  let current: string | undefined;
  let timer: ReturnType<typeof setTimeout> | undefined;
  let stopped = false;

  function renewIn(delayMs: number): void {
    clearTimeout(timer);
    if (!stopped) timer = setTimeout(() => renew().catch(onError), delayMs);
  }

  async function renew(): Promise<void> {
    // Set first, since the answer may never come.
    renewIn(RETRY_MS);
    const ticket = (await fetchTicket()).trim();
    if (!FORM.test(ticket)) throw new Error("The back end's answer is not a deadair ticket.");
    current = ticket;
    renewIn(RENEW_MS);
  }

  renew().catch(onError);
  return {
    get current(): string | undefined {
      return current;
    },
    stop(): void {
      stopped = true;
      clearTimeout(timer);
    },
  };
}
