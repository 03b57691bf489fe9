import type { Need } from "../needs.js";
import { findProgram, type ProgramName } from "./index.js";

const need = (name: string, ...programs: ProgramName[]): Need => ({
  name: `${name}, from .ci/install`,
  present: programs.every((program) => findProgram(program) !== null),
});

export const alertmanager = need("Alertmanager", "alertmanager", "amtool");
export const chromium = need("Chromium", "chromium");
export const collector = need("the OpenTelemetry Collector", "collector");
export const helm = need("Helm", "helm");
export const kafka = need("Kafka", "kafka", "java");
export const kubernetes = need("kube-apiserver and etcd", "kubeApiserver", "etcd");
export const livekit = need("Python with LiveKit Agents", "livekit");
export const pipecat = need("Python with Pipecat", "pipecat");
export const postgres = need("PostgreSQL", "postgres");
export const prometheus = need("Prometheus", "prometheus", "promtool");
export const python = need("Python with the OpenTelemetry SDK", "python");
