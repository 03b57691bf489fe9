import { BlockList, isIP, isIPv6 } from "node:net";
import type { Logger } from "pino";
import { startOtlpGrpc } from "../../collector/receivers/grpc.js";
import type { Sink } from "../../collector/sink.js";
import { TraceJoin } from "../../collector/sources/trace-join.js";
import { BUILD } from "../../config/build.js";
import { confirmedTools } from "../../config/policy.js";
import type { ServeSettings } from "../../config/settings.js";
import { METRICS } from "../../metrics/catalogue.js";
import type { Metrics } from "../../metrics/index.js";
import { everyConfirmTool } from "../../processor/rules/confirmed-tools.js";
import type { FindingEvent } from "../../server/context.js";
import { pipelineSettings } from "../../server/context.js";
import { explainListenError, listenHttp, tlsOf } from "../../server/listen.js";
import { createLog, flushLog, logFinding } from "../../server/log.js";
import { Pipeline } from "../../server/pipeline.js";
import { kafkaSettings, openStorage } from "../../server/storage.js";
import type { Intake } from "../../web/context.js";
import { createRoutes } from "./routes.js";
import { scheduledReportOf } from "./scheduled-report.js";
import { watchSpans } from "./span-arrivals.js";

/** Under the 10 s that supervisors usually give before they kill. */
const SHUTDOWN_LIMIT_MS = 9000;

export interface Server {
  /** The web view's address. */
  readonly url: string;
  readonly otlpHttpUrl: string;
  readonly otlpGrpcUrl: string;
  close(): Promise<void>;
}

export interface ServerHooks {
  /** Takes the place of the log line for each finding. */
  onFinding?(event: FindingEvent): void;
}

interface Closable {
  close(): Promise<void>;
}

/** Starts everything, or nothing: a failure closes what had been opened. */
export async function startServer(
  settings: ServeSettings,
  hooks: ServerHooks = {},
): Promise<Server> {
  let pipeline: Pipeline | undefined;
  const log = createLog(settings.logLevel, () =>
    pipeline?.metrics.add(METRICS.logLinesDropped, {}),
  );
  const onFinding = hooks.onFinding ?? ((event) => logFinding(log, event));
  const inlets: Closable[] = [];
  const core: Closable[] = [];
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => {
    closing ??= (async () => {
      await Promise.all(inlets.map((inlet) => inlet.close()));
      for (const part of core) await part.close();
    })();
    return closing;
  };
  const keep = <Inlet extends Closable>(inlet: Inlet): Inlet => {
    inlets.push(inlet);
    return inlet;
  };

  try {
    const { store, journal } = await openStorage(settings, log, () => pipeline?.metrics);
    core.push(journal, { close: async () => pipeline?.metrics.close() }, store);
    pipeline = new Pipeline({
      store,
      log,
      onFinding,
      build: BUILD,
      now: Date.now,
      env: process.env,
      isClustered: settings.postgres !== undefined,
      settings: pipelineSettings(settings),
      scheduledReport: scheduledReportOf(settings, store, log),
    });
    const { metrics } = pipeline;
    const { sink, arrivals } = watchSpans(await pipeline.follow(journal), Date.now);
    const confirmTools = everyConfirmTool(confirmedTools(settings.policies));
    const ingest = {
      sink,
      questions: settings.question,
      logZone: settings.logZone,
      confirmTools,
      traceJoin: TraceJoin.live(confirmTools),
      token: settings.ingestToken,
      log,
    };
    const unreadiness = () =>
      closing ? "The server is stopping." : (journal.fault ?? pipeline?.overload ?? null);
    const intake = (): Intake => ({
      host: settings.host,
      grpcPort: grpc.port,
      httpPort: http.port,
      usesTls: tlsOf(settings) !== null,
      needsToken: Boolean(settings.ingestToken),
      arrivals,
    });
    const routes = createRoutes({ settings, ingest, intake, store, metrics, log, unreadiness });

    // The web port comes last, so that /readyz never answers before evidence can be taken.
    const grpcOptions = {
      ...ingest,
      host: settings.host,
      port: settings.otlpGrpcPort,
      tls: tlsOf(settings),
    };
    const grpc = keep(
      await startOtlpGrpc(grpcOptions).catch(explainListenError(settings, "otlpGrpcPort")),
    );
    const http = keep(await listenHttp(settings, "otlpHttpPort", routes.otlp));
    const web = keep(await listenHttp(settings, "port", routes.web));
    if (settings.eventsKafka.length > 0) keep(await readEventBroker(settings, sink, metrics, log));

    const host = isIPv6(settings.host) ? `[${settings.host}]` : settings.host;
    const origin = `${tlsOf(settings) ? "https" : "http"}://${host}`;
    const [url, otlpHttpUrl, otlpGrpcUrl] = [
      `${origin}:${web.port}`,
      `${origin}:${http.port}`,
      `${origin}:${grpc.port}`,
    ];
    warnIfExposed(settings, log);
    log.info({ build: BUILD, url, otlp_grpc: otlpGrpcUrl, otlp_http: otlpHttpUrl }, "listening");
    return { url, otlpHttpUrl, otlpGrpcUrl, close };
  } catch (error) {
    await close();
    throw error;
  }
}

async function readEventBroker(
  settings: ServeSettings,
  sink: Sink,
  metrics: Metrics,
  log: Logger,
): Promise<Closable> {
  const { startEventSource } = await import("../../collector/receivers/kafka/event-source.js");
  return startEventSource({
    kafka: kafkaSettings(settings.eventsKafka, settings),
    topic: settings.eventsTopic,
    group: settings.eventsGroup,
    confirmTools: everyConfirmTool(confirmedTools(settings.policies)),
    sink,
    log,
    onConnected: (connected) => metrics.set(METRICS.brokerConnected, {}, Number(connected)),
  });
}

export function warnIfExposed(
  { host, token, oidc, ingestToken }: ServeSettings,
  log: Pick<Logger, "error">,
): void {
  const loopback = new BlockList();
  loopback.addSubnet("127.0.0.0", 8);
  loopback.addAddress("::1", "ipv6");
  if (isIP(host) ? loopback.check(host, isIPv6(host) ? "ipv6" : "ipv4") : host === "localhost")
    return;
  const open = `OPEN TO THE NETWORK: anyone who can reach ${host} can`;
  // These are errors so that no log level hides them.
  if (!token && !oidc) log.error(`${open} read every call and review findings. Set --token.`);
  if (!ingestToken) log.error(`${open} send evidence and raise pages. Set --ingest-token.`);
}

/** Closes on SIGTERM or SIGINT, then exits. Nothing is lost if the limit cuts it short. */
export function closeOnSignal(close: () => Promise<void>): void {
  const stop = async (): Promise<void> => {
    setTimeout(() => process.exit(1), SHUTDOWN_LIMIT_MS);
    await close().catch((error: Error) => {
      console.error(`deadair: ${error.message}`);
      process.exitCode = 1;
    });
    await flushLog();
    process.exit();
  };
  process.once("SIGTERM", stop).once("SIGINT", stop);
}
