import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import { createServer as createTlsServer } from "node:https";
import type { AddressInfo } from "node:net";
import { flagOf } from "../config/setting.js";
import type { ServeSettings } from "../config/settings.js";

/** How long requests that have begun get to finish at shutdown. */
const DRAIN_MS = 3000;

/** Longer than the Collector's 90 s, so that it never sends on a connection as we close it. */
const KEEP_ALIVE_MS = 120_000;

export type PortSetting = "port" | "otlpGrpcPort" | "otlpHttpPort";

export interface Listener {
  readonly port: number;
  close(): Promise<void>;
}

export function tlsOf({
  tlsCert: cert,
  tlsKey: key,
}: ServeSettings): { cert: string; key: string } | null {
  return cert && key ? { cert, key } : null;
}

export async function listenHttp(
  settings: ServeSettings,
  name: PortSetting,
  handler: RequestListener,
): Promise<Listener> {
  const tls = tlsOf(settings);
  const server = tls ? createTlsServer(tls, handler) : createServer(handler);
  server.keepAliveTimeout = KEEP_ALIVE_MS;
  server.listen(settings[name], settings.host);
  await once(server, "listening").catch(explainListenError(settings, name));
  return {
    port: (server.address() as AddressInfo).port,
    async close(): Promise<void> {
      const sweep = setInterval(() => server.closeIdleConnections(), 50);
      const cutOff = setTimeout(() => server.closeAllConnections(), DRAIN_MS);
      await new Promise((resolve) => server.close(resolve));
      clearInterval(sweep);
      clearTimeout(cutOff);
    },
  };
}

/** Rethrows a failure to listen, naming the flag that would mend it. */
export function explainListenError(
  settings: ServeSettings,
  name: PortSetting,
): (error: NodeJS.ErrnoException) => never {
  return ({ code, message }) => {
    const port = `${flagOf(name)} ${settings[name]}`;
    if (code === "EADDRINUSE") throw new Error(`${port} is already in use on ${settings.host}.`);
    if (code === "EACCES") throw new Error(`${port} needs more privileges than this user has.`);
    throw new Error(`Cannot listen on --host ${settings.host} with ${port}: ${code ?? message}.`);
  };
}
