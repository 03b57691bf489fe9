import pg from "pg";
import { expect, it, onTestFinished, vi } from "vitest";
import type { Finding } from "../../processor/model/finding.js";
import { type FindingQuery, type ReviewFields, UnknownAsOfError } from "../../store/findings.js";
import { migrate } from "../../store/migrate.js";
import { openPostgres } from "../../store/postgres/index.js";
import { openEmbedded } from "../../store/sqlite/index.js";
import type { Store } from "../../store/store.js";
import { scratchDir } from "../support/cli.js";
import { describeNeeding } from "../support/needs.js";
import { startPostgres } from "../support/programs/index.js";
import { postgres } from "../support/programs/needs.js";
import { describeStores } from "./engines.js";
import {
  ALL,
  commit,
  findingOf,
  PATIENT,
  raised,
  revision,
  save,
  silentCall,
  update,
} from "./support.js";

const base = findingOf(silentCall("base"));
const REVIEW: ReviewFields = {
  reviewer: "on call",
  note: "",
  disposition: "reversed",
  ticket: "INC-1",
  reviewed_at_ms: 1,
};

function found(id: string, fields: Partial<Finding> = {}, isRaised = true) {
  const finding = { ...base, id, conversation_id: id, tool: "pay", ...fields };
  return update(finding.conversation_id, {
    revision: revision(),
    findings: [{ ...raised(finding), isRaised }],
  });
}

const idsOf = async (store: Store, query: FindingQuery) =>
  (await store.findings(query, ALL)).items.map(({ id }) => id).sort();

describeStores("findings as a set", ({ store }) => {
  const asOf = async () => (await store.findingSummary({})).as_of;

  it("are summed up by call and by tool, with unknown outcomes apart", async () => {
    const declined = { accepted_undelivered: false, resolution: "declined" } as const;
    const answer = {
      role: "answer",
      accepted_undelivered: false,
      tool: null,
      tool_outcome: null,
    } as const;
    await save(
      store,
      found("a", { at_ms: 5.5, tool_outcome: "succeeded" }),
      found("b", { at_ms: 7, tool_outcome: "unknown", conversation_id: "a" }),
      found("c", { at_ms: 8, tool_outcome: "not_run", tool: "greet", ...declined }),
      found("d", { at_ms: 9, ...answer, synthetic: true }),
    );
    await store.addReview({ finding_id: "c", ...REVIEW });
    const none = { succeeded: 0, failed: 0, not_run: 0, unknown: 0 };
    expect(await store.findingSummary({})).toEqual({
      findings: 4,
      open: 3,
      calls: 3,
      accepted_undelivered: 2,
      first_at_ms: 5.5,
      last_at_ms: 9,
      as_of: expect.any(String),
      tools: [
        { tool: "pay", findings: 2, accepted_undelivered: 2, ...none, succeeded: 1, unknown: 1 },
        { tool: "greet", findings: 1, accepted_undelivered: 0, ...none, not_run: 1 },
      ],
    });
    const onlyC: FindingQuery[] = [
      { tool: "greet" },
      { toolOutcome: "not_run" },
      { resolution: "declined" },
      { disposition: "reversed" },
      { ticket: "INC-1" },
    ];
    for (const query of onlyC) {
      expect(await idsOf(store, query)).toEqual(["c"]);
      expect(await store.findingSummary(query)).toMatchObject({ findings: 1, calls: 1 });
    }
    expect(await idsOf(store, { synthetic: true })).toEqual(["d"]);
    expect(await store.findingSummary({ tool: "none" })).toMatchObject({
      findings: 0,
      calls: 0,
      first_at_ms: null,
      tools: [],
    });
  });

  it("are reviewed at once, but for what came or changed since, on any partition", async () => {
    await commit(store, { updates: [found("a"), found("revised"), found("x", { tool: "other" })] });
    for (const id of ["b", "c", "d"]) await commit(store, { updates: [found(id)] }, 1);
    const before = await asOf();
    await commit(store, {
      updates: [found("new"), found("revised", { tool_outcome: "failed" }, false)],
    });
    await commit(store, { updates: [found("of a new partition")] }, 2);
    expect(await store.reviewFindings({ tool: "pay" }, REVIEW, before)).toEqual({
      reviewed: 4,
      still_open: 3,
    });
    expect(await idsOf(store, { reviewed: true })).toEqual(["a", "b", "c", "d"]);
    expect(await store.findingsOf("a")).toMatchObject([REVIEW]);
    expect(await store.reviews("a")).toEqual([{ finding_id: "a", ...REVIEW }]);
  });

  it("take a review that is sent twice once, and again when they have reopened", async () => {
    await save(store, found("a"), found("b"));
    const before = await asOf();
    const twice = await Promise.all([1, 2].map(() => store.reviewFindings({}, REVIEW, before)));
    expect(twice.map(({ reviewed }) => reviewed).sort()).toEqual([0, 2]);
    const single = { finding_id: "a", ...REVIEW, disposition: null, ticket: null };
    expect(await Promise.all([1, 2].map(() => store.addReview(single)))).toEqual([true, true]);
    expect(await store.reviews("a")).toHaveLength(2);
    expect(await idsOf(store, { ticket: "INC-1" })).toEqual(["b"]);

    await save(store, found("b"));
    expect(await store.findingsOf("b")).toMatchObject([{ reviewed: false, ticket: null }]);
    expect(await idsOf(store, { ticket: "INC-1" })).toEqual([]);
    await store.addReview({ finding_id: "b", ...REVIEW });
    expect(await store.reviews("b")).toHaveLength(2);
  });

  it("take one review only of the version that was read", async () => {
    await save(store, found("a", { accepted_undelivered: false }));
    const [read] = await store.findingsOf("a");
    await save(store, found("a"));
    expect(await store.addReview({ finding_id: "a", ...REVIEW }, read.as_of)).toBe(false);
    const [changed] = await store.findingsOf("a");
    expect(changed.reviewed).toBe(false);
    await save(store, found("another"));
    expect(await store.addReview({ finding_id: "a", ...REVIEW }, changed.as_of)).toBe(true);
  });

  it("refuse an as_of that the store never gave, and change nothing", async () => {
    await save(store, found("a"));
    for (const given of ["", "now", "1767603609900", "0-2", "0-1.5-1", "0-1."]) {
      await expect(store.reviewFindings({}, REVIEW, given)).rejects.toThrow(UnknownAsOfError);
    }
    expect(await store.reviews("a")).toEqual([]);
  });

  it("lead from one finding to the next that matches, though it has been reviewed", async () => {
    await save(store, ...["a", "b", "c"].map((id, place) => found(id, { at_ms: 9 - place })));
    for (const id of ["a", "b"]) await store.addReview({ finding_id: id, ...REVIEW });
    expect(await store.findingAfter({ reviewed: false }, "a")).toMatchObject({ id: "c" });
    expect(await store.findingAfter({}, "c")).toBeUndefined();
  });
});

describeNeeding([postgres], "findings as a set, in a cluster", () => {
  async function newDatabase() {
    const server = await startPostgres({ fsync: "off" });
    onTestFinished(() => server.close());
    return server.createDatabase();
  }

  it("leave open what a node was still committing during the summary", async () => {
    const url = await newDatabase();
    const store = await openPostgres(url);
    const client = new pg.Client(url);
    await client.connect();
    await save(store, found("seen"), found("revised"));
    // The commit writes its findings and then waits here, while a later one overtakes it.
    await client.query("BEGIN; LOCK deadair.outbox");
    const slow = commit(store, {
      updates: [found("slow"), found("revised", { tool_outcome: "failed" }, false)],
      outbox: [{ channel: "webhook", body: "" }],
    });
    await vi.waitFor(async () => {
      expect((await client.query("SELECT 1 FROM pg_locks WHERE NOT granted")).rowCount).toBe(1);
    }, PATIENT);
    await commit(store, { updates: [found("fast")] }, 1);
    const { as_of } = await store.findingSummary({});
    expect(await store.reviewFindings({}, REVIEW, as_of)).toEqual({ reviewed: 2, still_open: 1 });
    await client.query("COMMIT").finally(() => client.end());
    await slow;
    expect(await store.reviewFindings({}, REVIEW, as_of)).toEqual({ reviewed: 0, still_open: 2 });
    expect(await idsOf(store, { reviewed: false })).toEqual(["revised", "slow"]);
    await store.close();
  });

  it("can be reviewed at once after a move from a data folder", async () => {
    const [dataDir, postgresUrl] = [scratchDir(), await newDatabase()];
    const embedded = await openEmbedded(dataDir);
    await save(embedded.store, found("a"));
    await embedded.journal.close().then(() => embedded.store.close());
    await migrate({ dataDir, postgresUrl, partitions: 4 });
    const store = await openPostgres(postgresUrl);
    const { as_of } = await store.findingSummary({});
    const result = await store.reviewFindings({ tool: "pay" }, REVIEW, as_of).finally(store.close);
    expect(result).toEqual({ reviewed: 1, still_open: 0 });
  });
});
