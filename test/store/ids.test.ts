import Sqlite from "better-sqlite3";
import { expect, it } from "vitest";
import type { Database, Statement, Work } from "../../store/sql/database.js";
import { findConversations, findSpellings } from "../../store/sql/ids.js";
import { migrationsFrom, ROWS_PER_BUCKET } from "../../store/sql/schema.js";
import { sqliteDatabase } from "../../store/sqlite/database.js";
import { findPasted } from "../../web/api/pasted-id.js";
import { EPOCH_MS } from "../support/call.js";
import { describeStores } from "./engines.js";
import { healthyCall, judged, save } from "./support.js";

const TRACE_ID = "4bf92f3577b34da6a3ce929d0e0e4736";

describeStores("a pasted id", ({ store, sql }) => {
  const found = async (pasted: string) =>
    (await findPasted(store, pasted)).map(({ conversationId }) => conversationId);
  const saveNamed = (...names: string[]) =>
    save(store, ...names.map((name) => judged(healthyCall(name))));

  it("is found in any case, in quotes and with spaces", async () => {
    await save(
      store,
      judged(healthyCall("Zoë-7a", EPOCH_MS, { traceId: TRACE_ID, callId: "CA1f" })),
    );
    await saveNamed("other");
    for (const id of ["Zoë-7a", TRACE_ID, "CA1f"]) {
      for (const cased of [id, id.toLowerCase(), id.toUpperCase()]) {
        const quoted = ['""', "''", "“”", "‘’", "``", "«»", "<>"].map(([a, b]) => a + cased + b);
        const spaced = [` ${cased}\n`, `\u200b${cased}\u00a0`, cased.replace(/^../, "$&\n  ")];
        for (const pasted of [cased, ...quoted, ...spaced, ` " ${cased} ",`]) {
          expect(await found(pasted), pasted).toEqual(["Zoë-7a"]);
        }
      }
    }
    for (const pasted of ["zo", "zo%", "CA1_", '""', " ", "\0"])
      expect(await found(pasted)).toEqual([]);
  });

  it("names the exact match alone, and every spelling where none is exact", async () => {
    await saveNamed("abc", "ABC", '"abc"', "a b.", "a b", "ab");
    for (const name of ["abc", "ABC", '"abc"', "a b.", "a b"])
      expect(await found(name)).toEqual([name]);
    expect(await found("'ABC'")).toEqual(["ABC"]);
    expect(await found("'a b.'")).toEqual(["a b."]);
    expect((await found("Abc")).sort()).toEqual(["ABC", "abc"]);
  });

  it("prefers a call id that is exact to a conversation id that is not", async () => {
    await save(
      store,
      judged(healthyCall("c1", EPOCH_MS, { callId: "X1" })),
      judged(healthyCall("x1")),
    );
    expect([await found("X1"), await found("x1")]).toEqual([["c1"], ["x1"]]);
  });

  it("is found however many conversations came after it", async () => {
    await save(store, judged(healthyCall("Old", EPOCH_MS, { traceId: TRACE_ID })));
    const id = 450 * ROWS_PER_BUCKET;
    await sql(`INSERT INTO conversations (id, name, part, is_open) VALUES (${id}, 'new', 0, 0)`);
    await sql(
      `INSERT INTO calls (id, conversation, trace_id, at_ms) VALUES (${id}, ${id}, 't', 0)`,
    );
    expect([await found("OLD"), await found(TRACE_ID.toUpperCase())]).toEqual([["Old"], ["Old"]]);
  });
});

it("searches SQLite by its indexes alone", async () => {
  const connection = new Sqlite(":memory:");
  for (const { script } of migrationsFrom(0, "memory")) connection.exec(script("sqlite"));
  const real = sqliteDatabase(connection);
  const plans: string[] = [];
  function* explained<Result>(work: Work<Result>): Work<Result> {
    let step = work.next();
    for (; !step.done; step = work.next(yield step.value)) {
      const { sql, parameters } = step.value as Extract<Statement, { sql: string }>;
      const rows = yield { sql: `EXPLAIN QUERY PLAN ${sql}`, parameters };
      plans.push(...rows.map((row) => String(row.at(-1))));
    }
    return step.value;
  }
  const database: Database = { ...real, read: (work) => real.read(explained(work)) };
  await findConversations(database, "X");
  await findSpellings(database, "X");
  expect(plans.filter((plan) => /^SCAN (calls|conversations)/.test(plan))).toEqual([]);
  for (const index of ["conversations_any_case", "calls_trace", "calls_call"]) {
    expect(plans.join("\n")).toMatch(new RegExp(`${index} \\(<expr>=\\? AND \\S+=\\?\\)`));
  }
});
