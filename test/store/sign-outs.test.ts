import { expect, it } from "vitest";
import { describeStores, now } from "./engines.js";

describeStores("sign-outs", ({ store }) => {
  it("are kept until the session would have expired, apart from other marks", async () => {
    await store.claim("weekly", 1, []);
    await store.signOut("expired", now() - 1);
    for (const id of ["ended", "ended", "later"]) await store.signOut(id, now() + 1);
    const answers = ["ended", "expired", "other"].map((id) => store.isSignedOut(id));
    expect(await Promise.all(answers)).toEqual([true, false, false]);
    expect(await store.claimedThroughMs("weekly")).toBe(1);
  });
});
