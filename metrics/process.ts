import { Counter, Gauge, Registry } from "prom-client";
// `collectDefaultMetrics` would also start an event-loop monitor and a GC observer, for good.
import registerMemory from "prom-client/lib/metrics/osMemoryHeap.js";
import registerCpu from "prom-client/lib/metrics/processCpuTotal.js";
import { ALL_METRICS } from "./catalogue.js";
import { type Family, type Labels, labelSets, type Metric } from "./metric.js";

export type Reading = () => number | Promise<number>;

const OWN = ALL_METRICS.filter(({ scope }) => scope === "process");

/** The process's own counters and gauges. Counters start at 0; a gauge is absent until it is set. */
export class ProcessMetrics {
  readonly #registry = new Registry();
  readonly #readings = new Map<string, [Gauge, Labels, Reading]>();

  constructor() {
    registerCpu(this.#registry);
    registerMemory(this.#registry);
    for (const metric of OWN.filter(({ name }) => !this.#registry.getSingleMetric(name))) {
      const { name, help, labels } = metric;
      const options = { name, help, labelNames: Object.keys(labels), registers: [this.#registry] };
      if (metric.type === "gauge") new Gauge(options).remove({});
      else {
        const counter = new Counter(options);
        for (const set of labelSets(metric, (_name, { values = [] }) => values))
          counter.inc(set, 0);
      }
    }
  }

  add({ name }: Metric, labels: Labels, amount: number): void {
    (this.#registry.getSingleMetric(name) as Counter).inc(labels, amount);
  }

  set({ name }: Metric, labels: Labels, read: Reading): void {
    const gauge = this.#registry.getSingleMetric(name) as Gauge;
    this.#readings.set(JSON.stringify([name, labels]), [gauge, labels, read]);
  }

  /** A reading that fails is left out: missing is not zero. */
  async families(bounded: (read: Reading) => Promise<number>): Promise<Family[]> {
    await Promise.all(
      [...this.#readings.values()].map(([gauge, labels, read]) =>
        bounded(read)
          .then((value) => gauge.set(labels, value))
          .catch(() => gauge.remove(labels)),
      ),
    );
    const collected = await this.#registry.getMetricsAsJSON();
    return OWN.map((metric) => ({
      metric,
      samples: (collected.find(({ name }) => name === metric.name)?.values ??
        []) as Family["samples"],
    }));
  }
}
