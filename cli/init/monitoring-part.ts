import { parse } from "yaml";
import { DEFAULT_URLS, type MonitoringOptions, receiversOf } from "../../config/monitoring.js";
import { ALERTMANAGER_PATH, monitoringFiles } from "./monitoring.js";
import { type Locate, type Part, shipped } from "./part.js";
import type { InitFile } from "./write-files.js";

const COLLECTOR_PATH = "otel-collector.yaml";

export function monitoringPart(options: MonitoringOptions, configPath: string, at: Locate): Part {
  const files = Object.entries(monitoringFiles(options)).map(
    ([path, text]): InitFile =>
      path === ALERTMANAGER_PATH
        ? { path, text, holdsMore: (present) => lostReceiver(present, text) }
        : { path, text },
  );
  const hasPager = Object.keys(receiversOf(options).page ?? {}).length > 0;
  const { publicUrl = DEFAULT_URLS.publicUrl } = options;
  return {
    // The one at the package's root, above dist/.
    files: [{ path: COLLECTOR_PATH, text: shipped(`../../../${COLLECTOR_PATH}`) }, ...files],
    steps: [
      `Run \`deadair serve --config ${configPath}\`, make a call, and open ${publicUrl}/setup.`,
      [
        `Start Prometheus on ${at("prometheus/prometheus.yml")}, and`,
        `Alertmanager on ${at(ALERTMANAGER_PATH)}.`,
        ...(hasPager
          ? []
          : [`Nobody is paged until you set receivers in ${configPath}, and run init again.`]),
      ].join("\n"),
      `An agent drops the spans that it cannot deliver soon. In production, put a Collector on\n${at(COLLECTOR_PATH)} between them, so that a restart of deadair loses nothing.`,
    ],
  };
}

/** Forgetting --page-webhook on a later run must not be enough to stop all pages. */
function lostReceiver(present: string, next: string): string | undefined {
  const notifying = (text: string): string[] =>
    (parse(text) as { receivers: { name: string }[] }).receivers
      .filter((receiver) => Object.keys(receiver).length > 1)
      .map(({ name }) => name);
  const lost = notifying(present).find((name) => !notifying(next).includes(name));
  return lost && `has a destination for ${lost}, where the new one would have none`;
}
