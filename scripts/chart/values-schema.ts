import { z } from "zod";
import { keyOf, type Setting, type Table } from "../../config/setting.js";
import { SETTINGS } from "../../config/settings.js";
import { BOARDS } from "../../dashboards/index.js";
import { configSchema } from "./config-schema.js";

const keysOf = (isWanted: (setting: Setting<unknown>) => unknown): string[] =>
  Object.entries(SETTINGS as Table)
    .filter(([, setting]) => isWanted(setting))
    .map(([name]) => keyOf(name));

/** The settings that `secrets` can hold: those with a `--NAME-file`, and those that take a file. */
export const SECRET_KEYS = keysOf(({ secret }) => secret);
export const FILE_KEYS = keysOf(({ takes }) => takes === "file");

const keys = <Shape extends z.ZodRawShape>(shape: Shape) => z.strictObject(shape).partial();
const each = (names: readonly string[], schema: z.ZodType) =>
  keys(Object.fromEntries(names.map((name) => [name, schema])));

const LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
const DNS_NAME = `${LABEL}(\\.${LABEL})*`;
const QUANTITY = /^\d+(\.\d+)?(m|[kMGTP]|[KMGTP]i)?$/;

const name = z.string().regex(new RegExp(`^${DNS_NAME}$`));
const nameOrNone = z.string().regex(new RegExp(`^(${DNS_NAME})?$`));
const strings = z.record(z.string(), z.string());
const quantities = z.record(
  z.string(),
  z.unknown().meta({ type: ["string", "number"], pattern: QUANTITY.source }),
);
/** The API server checks what is passed on to it whole. */
const passedOn = z.looseObject({});
const named = z.array(z.looseObject({ name: z.string() }));
const enabled = z.boolean();

const VALUES = keys({
  image: z.strictObject({
    repository: z.string().regex(/^([\w.-]+(:\d+)?\/)?[a-z0-9._/-]+$/),
    tag: z.string().regex(/^(\w[\w.-]*)?(@sha256:[\da-f]{64})?$/),
    pullPolicy: z.enum(["Always", "IfNotPresent", "Never"]),
    pullSecrets: z.array(name),
  }),
  config: z.unknown().meta({ ...configSchema() }),
  configFile: z.string(),
  secrets: each(
    [...SECRET_KEYS, ...FILE_KEYS],
    z.strictObject({ name, key: z.string().regex(/^[\w.-]+$/) }),
  ),
  persistence: z.strictObject({
    size: z.string().regex(/^\d+(\.\d+)?[MGTP]i?$/),
    storageClass: nameOrNone,
  }),
  cluster: z.strictObject({ replicas: z.int().min(0) }),
  service: keys({ type: z.enum(["ClusterIP", "NodePort", "LoadBalancer"]), annotations: strings }),
  ingress: keys({ enabled, className: nameOrNone, tlsSecret: nameOrNone, annotations: strings }),
  serviceMonitor: keys({ enabled, labels: strings, tlsConfig: passedOn }),
  prometheusRule: keys({ enabled, labels: strings, file: z.string() }),
  dashboards: keys({
    enabled,
    labels: strings,
    annotations: strings,
    files: each(
      BOARDS.map(({ uid }) => uid),
      z.string(),
    ),
  }),
  resources: keys({ requests: quantities, limits: quantities }),
  env: named,
  volumes: named,
  volumeMounts: named,
  podLabels: strings,
  podAnnotations: strings,
  podSecurityContext: passedOn,
  priorityClassName: nameOrNone,
  nodeSelector: strings,
  tolerations: z.array(passedOn),
  affinity: passedOn,
  // Helm adds this to the values of a chart that is part of another.
  global: passedOn,
  // The usual condition by which another chart turns this one on.
  enabled,
});

export function valuesSchema(): object {
  return z.toJSONSchema(VALUES, { target: "draft-7" });
}
