import type { Logger } from "pino";
import { clientOptions, type KafkaSettings } from "../collector/receivers/kafka/connection.js";
import type { ServeSettings } from "../config/settings.js";
import { METRICS } from "../metrics/catalogue.js";
import type { Metrics } from "../metrics/index.js";
import type { KafkaJournalEvents } from "../store/kafka/journal.js";
import { openEmbedded } from "../store/sqlite/index.js";
import type { Journal, Store } from "../store/store.js";

/** TLS and SASL are shared by the cluster's journal and the source of tracker events. */
export function kafkaSettings(
  brokers: ServeSettings["kafka"],
  settings: ServeSettings,
): KafkaSettings {
  const { kafkaTls, kafkaCa: ca, kafkaCert: cert, kafkaKey: key } = settings;
  const { kafkaSasl: mechanism, kafkaUsername: username, kafkaPassword: password } = settings;
  return {
    brokers: brokers.flat(),
    tls: kafkaTls || ca || cert ? { ca, cert, key } : null,
    sasl: username && password ? { mechanism, username, password } : null,
  };
}

/** `metrics` gives nothing until the store is open, since the metrics are read from it. */
export async function openStorage(
  settings: ServeSettings,
  log: Logger,
  metrics: () => Metrics | undefined,
): Promise<{ store: Store; journal: Journal }> {
  const events: KafkaJournalEvents = {
    onRetry: (error) => log.warn({ error: error.message }, "the journal failed; retrying"),
    onGap(gap) {
      metrics()?.add(METRICS.unreadableRecords, {}, Math.max(1, gap.resumedAt - gap.expected));
      log.error(gap, "Kafka no longer has records that were never judged");
    },
    onUnreadable(record) {
      metrics()?.add(METRICS.unreadableRecords, {});
      log.error(record, "skipped a journal record that cannot be read");
    },
    onRebalance(partitions) {
      metrics()?.add(METRICS.rebalances, {});
      log.info({ partitions }, "the cluster shared out its partitions");
    },
  };
  if (settings.postgres === undefined) {
    return openEmbedded(settings.data, events).catch((error: Error) => {
      throw new Error(`--data: ${error.message}`);
    });
  }
  // The Kafka and PostgreSQL clients are slow to load, and a lone server needs neither.
  const { openClusterStore } = await import("../store/cluster.js");
  // The journal compresses nothing, but a topic or its broker can be set to.
  (await import("../collector/receivers/kafka/compression.js")).installCodecs();
  return openClusterStore({
    ...events,
    kafka: clientOptions(kafkaSettings(settings.kafka, settings)),
    postgresUrl: settings.postgres,
    topic: settings.kafkaTopic,
    partitions: settings.kafkaPartitions,
  });
}
