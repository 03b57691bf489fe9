import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Need } from "../needs.js";
import { findProgram, programPath } from "./find-program.js";
import { freePort, LOOPBACK, type Service, serviceDir, startService } from "./service.js";

export interface Kafka extends Service {
  /** The plain listener, as `host:port`. */
  readonly broker: string;
  /** The second listener, if one was asked for; otherwise the plain one. */
  readonly secureBroker: string;
}

export interface KafkaOptions {
  /** Adds a listener named `SECURE`, which `listener.name.secure.*` properties configure. */
  readonly secure?: "SSL" | "SASL_PLAINTEXT" | "SASL_SSL";
  /** Broker properties, which win over the defaults. */
  readonly properties?: Readonly<Record<string, string | number | boolean>>;
  /** More arguments for formatting the storage, such as `--add-scram`. */
  readonly formatArgs?: readonly string[];
}

const SMALL_JVM = ["-Xmx384m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"];
const jvmArgs = (): string[] => [...SMALL_JVM, "-cp", join(programPath("kafka"), "*")];

/** Starts a cluster of one KRaft node. */
export async function startKafka(options: KafkaOptions = {}): Promise<Kafka> {
  const address = async (): Promise<string> => `${LOOPBACK}:${await freePort()}`;
  const broker = await address();
  const controller = await address();
  const secureBroker = options.secure ? await address() : broker;
  const listeners = `PLAINTEXT://${broker}${options.secure ? `,SECURE://${secureBroker}` : ""}`;
  const properties = {
    "process.roles": "broker,controller",
    "node.id": 1,
    "controller.quorum.voters": `1@${controller}`,
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "PLAINTEXT",
    listeners: `${listeners},CONTROLLER://${controller}`,
    "advertised.listeners": listeners,
    "listener.security.protocol.map": `PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SECURE:${options.secure ?? "PLAINTEXT"}`,
    "log.dirs": "data",
    "log.cleaner.dedupe.buffer.size": 2 ** 22,
    "offsets.topic.num.partitions": 1,
    "offsets.topic.replication.factor": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 1000,
    ...options.properties,
  };
  const dir = serviceDir("kafka", {
    "server.properties": Object.entries(properties)
      .map(([name, value]) => `${name}=${String(value).replaceAll("\n", "\\n")}\n`)
      .join(""),
  });

  const java = programPath("java");
  const jvm = jvmArgs();
  const clusterId = `--cluster-id=${randomBytes(16).toString("base64url")}`;
  const format = ["kafka.tools.StorageTool", "format", clusterId, "--config=server.properties"];
  await promisify(execFile)(java, [...jvm, ...format, ...(options.formatArgs ?? [])], { cwd: dir });

  const service = await startService({
    dir,
    command: java,
    args: [...jvm, "kafka.Kafka", "server.properties"],
    isReady: (output) => output.includes("Kafka Server started"),
  });
  return { ...service, broker, secureBroker };
}

const jarsDir = findProgram("kafka");

export const kafkaTools: Need = {
  name: "Kafka's command-line tools, from .ci/install",
  present: jarsDir !== null && readdirSync(jarsDir).some((jar) => /^kafka-tools-\d/.test(jar)),
};

/** Sends each line as a record with Kafka's own console producer, in batches of up to 500 kB. */
export async function produceLines(
  { broker }: Kafka,
  topic: string,
  codec: string,
  lines: readonly string[],
): Promise<void> {
  const producing = promisify(execFile)(programPath("java"), [
    ...jvmArgs(),
    "org.apache.kafka.tools.ConsoleProducer",
    ...["--bootstrap-server", broker, "--topic", topic, "--compression-codec", codec],
    ...["--batch-size", "500000"],
  ]);
  producing.child.stdin?.end(`${lines.join("\n")}\n`);
  await producing;
}

/** Runs Kafka's own kafka-consumer-groups. */
export async function consumerGroups({ broker }: Kafka, ...args: string[]): Promise<string> {
  const { stdout } = await promisify(execFile)(programPath("java"), [
    ...jvmArgs(),
    "org.apache.kafka.tools.consumer.group.ConsumerGroupCommand",
    ...["--bootstrap-server", broker, ...args],
  ]);
  return stdout;
}
