import { it } from "vitest";
import { newCluster, usePrograms } from "../../cluster/support.js";
import { describeNeeding } from "../../support/needs.js";
import { kafka, postgres } from "../../support/programs/needs.js";
import { expectYesFirst } from "./flood.js";

describeNeeding([kafka, postgres], "a cluster's webhook", () => {
  const programs = usePrograms();

  it("sends a new yes next, past 300 lesser findings and a post that always fails", async () => {
    const cluster = await newCluster(programs);
    await expectYesFirst((...flags) => cluster.startNodes(2, ...flags));
  }, 300_000);
});
