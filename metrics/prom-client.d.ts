declare module "prom-client/lib/metrics/*" {
  /** Registers one group of prom-client's default metrics. */
  export default function register(registry: import("prom-client").Registry): void;
}
