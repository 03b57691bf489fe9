import type { Request } from "express";
import { z } from "zod";
import { DISPOSITIONS } from "../../processor/model/finding.js";
import type {
  BulkReviewResult,
  Review,
  ReviewFields,
  StoredFinding,
} from "../../store/findings.js";
import type { WebContext } from "../context.js";
import { visitorOf } from "../guard/visitor.js";
import { Problem, quote } from "../problem.js";
import { FINDING_FILTERS, type FindingFilter, findingQuery, splitAsOf } from "./findings.js";
import type { Parameters } from "./parameters.js";

const MAX_REVIEWER_CHARS = 100;
const MAX_TICKET_CHARS = 500;
export const MAX_NOTE_CHARS = 2000;

function text(maxChars: number): z.ZodString {
  const length = (value: unknown): number => [...String(value)].length;
  return z
    .string("it has to be text")
    .overwrite((value) => value.replaceAll("\r\n", "\n").trim())
    .refine((value) => length(value) <= maxChars, {
      error: ({ input }) =>
        `it is longer than ${maxChars} characters, by ${length(input) - maxChars}`,
    })
    .regex(/^(?:[\n\t]|\P{Cc})*$/u, "it holds a control character");
}

const ReviewBody = z.object(
  {
    reviewer: text(MAX_REVIEWER_CHARS).min(1, "say who reviewed the finding"),
    note: text(MAX_NOTE_CHARS).nullish(),
    // A form sends its empty fields too.
    disposition: z
      .enum([...DISPOSITIONS, ""], `it has to be one of ${DISPOSITIONS.join(", ")}`)
      .nullish(),
    ticket: text(MAX_TICKET_CHARS).nullish(),
    as_of: z.string("it has to be text, as it was given").nullish(),
  },
  'send a JSON object with "reviewer" and "note", as application/json',
);

const SignedInBody = ReviewBody.extend({ reviewer: z.unknown().optional() });

/** A reply names what it did not understand, so that a misspelt field is not lost unnoticed. */
interface Ignored {
  readonly ignored_fields?: readonly string[];
}

/** Whoever signed in reviews under that name and no other, whatever the body says. */
function readBody(
  request: Request,
  body: unknown,
  nowMs: number,
): { fields: ReviewFields; asOf?: string; ignored: Ignored } {
  const { person, isScript } = visitorOf(request);
  const parsed = (person ? SignedInBody : ReviewBody).safeParse(body);
  if (!parsed.success) {
    const [issue] = parsed.error.issues;
    throw new Problem(400, `${String(issue?.path[0] ?? "body")}: ${issue?.message}.`);
  }
  const { reviewer, note, disposition, ticket, as_of: asOf } = parsed.data;
  const unknown = Object.keys(Object(body)).filter(
    (name) => !Object.hasOwn(ReviewBody.shape, name),
  );
  return {
    fields: {
      reviewer: person?.name ?? `${reviewer}${isScript ? " (by token)" : ""}`,
      note: note ?? "",
      disposition: disposition || null,
      ticket: ticket || null,
      reviewed_at_ms: nowMs,
    },
    asOf: asOf || undefined,
    ignored: unknown.length > 0 ? { ignored_fields: unknown } : {},
  };
}

/** The note stays out of the log, as it may quote a caller. */
function logReview(
  { accessLog }: WebContext,
  request: Request,
  { reviewer, disposition, ticket }: ReviewFields,
  reviewed: object,
): void {
  const subject = visitorOf(request).person?.subject ?? null;
  accessLog?.info({ reviewer, subject, ...reviewed, disposition, ticket }, "reviewed");
}

export class ChangedFinding extends Problem {
  constructor(readonly finding: StoredFinding) {
    const state = finding.accepted_undelivered ? ", and is now accepted undelivered" : "";
    super(409, `This finding has changed since you read it${state}. Read it again first.`);
  }
}

export async function addReview(
  context: WebContext,
  request: Request,
  findingId: string,
  body: unknown,
): Promise<Review & Ignored> {
  const { store, now } = context;
  const { fields, asOf, ignored } = readBody(request, body, now());
  const review = { finding_id: findingId, ...fields };
  if (await store.addReview(review, asOf && splitAsOf(asOf)[0])) {
    logReview(context, request, fields, { finding_id: findingId });
    return { ...review, ...ignored };
  }
  const [finding] = (await store.findings({ ids: [findingId] }, { limit: 1 })).items;
  if (finding) throw new ChangedFinding(finding);
  throw new Problem(
    404,
    `No finding has the id ${quote(findingId)}. Later evidence may have cleared it.`,
  );
}

export async function reviewMatches(
  context: WebContext,
  request: Request,
  parameters: Parameters<FindingFilter>,
  body: unknown,
): Promise<BulkReviewResult & ReviewFields & Ignored> {
  const nowMs = context.now();
  const { fields, asOf, ignored } = readBody(request, body, nowMs);
  if (asOf === undefined) {
    throw new Problem(400, "as_of: give the one from the summary of what you are reviewing.");
  }
  // To go on without it would review far more than was meant.
  const misplaced = FINDING_FILTERS.find((name) => ignored.ignored_fields?.includes(name));
  if (misplaced)
    throw new Problem(400, `${misplaced}: a filter goes in the address, not the body.`);
  const [ofStore, summarisedAtMs = nowMs] = splitAsOf(asOf);
  const query = findingQuery(parameters, summarisedAtMs);
  const result = await context.store.reviewFindings(query, fields, ofStore);
  logReview(context, request, fields, { filters: parameters.link(""), as_of: asOf, ...result });
  return { ...result, ...fields, ...ignored };
}
