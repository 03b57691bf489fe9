import { expect, it } from "vitest";
import { serveSettings } from "../../config/settings.js";

const OIDC = {
  oidcIssuer: "https://id.example/realms/bank",
  oidcClientId: "deadair",
  oidcClientSecret: "s3cret",
  publicUrl: "https://ops.example/deadair/",
};

it("takes four settings for single sign-on, and values as they are pasted", () => {
  const env = { DEADAIR_OIDC_VIEWER: "CN=Voice,DC=bank\nstaff", DEADAIR_METRICS_TOKEN: "m\n" };
  expect(serveSettings(OIDC, env)).toMatchObject({
    metricsToken: "m",
    oidc: {
      publicUrl: "https://ops.example/deadair",
      viewers: ["CN=Voice,DC=bank", "staff"],
      reviewers: ["reviewer"],
    },
  });
});

it.each([
  [{ ...OIDC, oidcIssuer: undefined }, "--oidc-client-id needs --oidc-issuer as well."],
  [{ ...OIDC, oidcClientSecret: undefined }, "--oidc-issuer needs --oidc-client-secret as well."],
  [{ ...OIDC, publicUrl: undefined }, "--oidc-issuer needs --public-url as well."],
  [{ ...OIDC, oidcIssuer: "http://id.example" }, "Expected https://"],
  [{ ...OIDC, oidcIssuer: "https://id.example/.well-known/openid-configuration" }, '"issuer"'],
  [{ ...OIDC, oidcSession: "0s" }, "--oidc-session"],
  [{ publicUrl: "https://ops.example/findings" }, "deadair uses /findings itself"],
  [{ token: "a", metricsToken: "a" }, "--metrics-token and --token must differ"],
  [{ ingestToken: "a", metricsToken: "a" }, "--metrics-token and --ingest-token must differ"],
])("refuses %j", (flags, message) => {
  expect(() => serveSettings(flags, {})).toThrow(message);
});
