import { createHash } from "node:crypto";
import { findingId } from "../../processor/model/finding.js";
import { inWords } from "../../processor/model/reason.js";
import type { Change } from "../../processor/model/revision.js";
import {
  type ConfirmationVerdict,
  isFault,
  type TurnVerdict,
  type Verdicts,
} from "../../processor/model/verdict.js";
import { BATCH, type Queue } from "./queue.js";
import type { Unsent } from "./unsent.js";

const SCOPE = "deadair.verdict";
const SPANS_PER_REQUEST = 256;
const KIND_INTERNAL = 1;
const STATUS_ERROR = 2;

type Attributes = Readonly<Record<string, string | number | boolean | null | undefined>>;

/** A confirmation, or another message that is a finding. */
interface Subject {
  readonly verdict: ConfirmationVerdict | TurnVerdict;
  readonly section: "confirmations" | "turns";
  readonly turnId: string | null;
  readonly atMs: number;
  readonly name: string;
  readonly failed: boolean;
  readonly reason: string;
  /** A change in any of these is worth another span. */
  readonly attributes: Attributes;
}

export function verdictSpanUrl(endpoint: string): string {
  const url = new URL(endpoint);
  if (url.pathname === "/") url.pathname = "/v1/traces";
  return url.href;
}

/** Makes one request's body from stored spans. */
export function packSpans(bodies: readonly string[]): string {
  const resource = { attributes: keyValues({ "service.name": "deadair" }) };
  const spans: unknown[] = bodies.map((body) => JSON.parse(body));
  return JSON.stringify({
    resourceSpans: [{ resource, scopeSpans: [{ scope: { name: SCOPE }, spans }] }],
  });
}

/** Spans go in order, a batch at a time. */
export function verdictSpanQueue(unsent: Unsent): Queue {
  return {
    async posts() {
      const messages = await unsent.oldest(SPANS_PER_REQUEST);
      const body = async (): Promise<string> => packSpans(messages.map(({ body }) => body));
      return messages.length > 0 ? [{ key: BATCH, isYes: false, messages, body }] : [];
    },
    finish: (ids) => unsent.finish(ids),
    depth: () => unsent.depth(),
  };
}

/** OTLP JSON spans. A span cannot be changed once sent, so each revision adds another. */
export function verdictSpans(change: Change): object[] {
  const before = subjectsOf(change.removed);
  const after = subjectsOf(change.added);
  const spans: object[] = [];
  for (const [id, subject] of before) {
    if (after.has(id)) continue;
    const { "deadair.role": role } = subject.attributes;
    const retraction = {
      name: `${role} retracted`,
      failed: false,
      reason: "Later evidence withdrew this verdict.",
      attributes: { "deadair.role": role, "deadair.retracted": true },
    };
    spans.push(spanOf(id, { ...subject, ...retraction }, change));
  }
  for (const [id, subject] of after) {
    const unchanged =
      JSON.stringify(before.get(id)?.attributes) === JSON.stringify(subject.attributes);
    if (!unchanged) spans.push(spanOf(id, subject, change));
  }
  return spans;
}

function subjectsOf({ confirmations, turns }: Verdicts): Map<string, Subject> {
  const subjects = new Map<string, Subject>();
  for (const verdict of confirmations) {
    if (verdict.trace_id === null) continue;
    const { delivery, accepted_undelivered: accepted } = verdict;
    subjects.set(findingId(verdict.trace_id, verdict.id), {
      verdict,
      section: "confirmations",
      turnId: verdict.turn_id,
      atMs: verdict.at_ms,
      name: `confirmation ${accepted ? "accepted undelivered" : delivery}`,
      failed: accepted || isFault(delivery),
      reason: inWords(verdict.reason),
      attributes: {
        "deadair.role": "confirmation",
        "deadair.delivery": delivery,
        "deadair.resolution": verdict.resolution,
        "deadair.accepted_undelivered": accepted,
        "deadair.tool_outcome": verdict.tool_outcome,
        "deadair.guard": verdict.guard ?? null,
        "gen_ai.tool.name": verdict.tool,
      },
    });
  }
  for (const verdict of turns) {
    if (verdict.trace_id === null) continue;
    for (const { id, role, delivery, reason, started_at_ms: startedAtMs } of verdict.messages) {
      if (role === "confirmation" || !isFault(delivery)) continue;
      subjects.set(findingId(verdict.trace_id, id), {
        verdict,
        section: "turns",
        turnId: verdict.id,
        atMs: startedAtMs ?? verdict.at_ms,
        name: `${role} ${delivery}`,
        failed: true,
        reason: inWords(reason),
        attributes: { "deadair.role": role, "deadair.delivery": delivery },
      });
    }
  }
  return subjects;
}

function spanOf(id: string, subject: Subject, change: Change): object {
  const { verdict, turnId, name, reason } = subject;
  const revision = change.earlier(subject.section, verdict).length;
  const timeUnixNano = String(BigInt(Math.round(subject.atMs * 1000)) * 1000n);
  return {
    traceId: verdict.trace_id,
    spanId: createHash("sha256").update(`${id}/${revision}/${name}`).digest("hex").slice(0, 16),
    parentSpanId: turnId !== null && /^[0-9a-f]{16}$/.test(turnId) ? turnId : undefined,
    name,
    kind: KIND_INTERNAL,
    startTimeUnixNano: timeUnixNano,
    endTimeUnixNano: timeUnixNano,
    attributes: keyValues({
      ...subject.attributes,
      "deadair.id": id,
      "deadair.revision": revision,
      "deadair.reason": reason,
      "deadair.agent": change.callOf(verdict)?.agent,
      "deadair.environment": change.callOf(verdict)?.environment,
      "gen_ai.conversation.id": verdict.conversation_id,
    }),
    status: subject.failed ? { code: STATUS_ERROR, message: reason } : {},
  };
}

function keyValues(attributes: Attributes): object[] {
  return Object.entries(attributes).flatMap(([key, value]): object[] => {
    if (typeof value === "string") return [{ key, value: { stringValue: value } }];
    if (typeof value === "boolean") return [{ key, value: { boolValue: value } }];
    return typeof value === "number" ? [{ key, value: { intValue: value } }] : [];
  });
}
