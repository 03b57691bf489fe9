// The real programs that tests and benchmarks run against. `.ci/install` installs them.
export { launchChromium } from "./chromium.js";
export { findProgram, type ProgramName, programPath } from "./find-program.js";
export { type Kafka, startKafka } from "./kafka.js";
export {
  type HttpService,
  type Prometheus,
  startAlertmanager,
  startCollector,
  startPrometheus,
} from "./monitoring.js";
export { type Postgres, startPostgres } from "./postgres.js";
export { freePort, type Service, serviceDir, startService } from "./service.js";
