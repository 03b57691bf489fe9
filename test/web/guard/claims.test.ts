import { expect, it } from "vitest";
import type { OidcSettings } from "../../../config/sign-in.js";
import { nameOf, roleOf } from "../../../web/guard/claims.js";

const settings = (more: Partial<OidcSettings>) =>
  ({ viewers: ["CN=Voice,DC=bank"], reviewers: ["on call"], ...more }) as OidcSettings;

it.each([
  ["roles", { roles: ["CN=Voice,DC=bank", "on call"] }, "reviewer"],
  ["roles", { roles: "CN=Voice,DC=bank" }, "viewer"],
  ["roles", { roles: { "on call": {} } }, "reviewer"],
  ["realm_access.roles", { realm_access: { roles: ["on call"] } }, "reviewer"],
  ["https://bank.example/roles", { "https://bank.example/roles": ["on call"] }, "reviewer"],
  ["roles", { roles: "not on call" }, undefined],
  ["roles", { roles: ["On Call", 1, null] }, undefined],
  ["realm_access.roles", { realm_access: null, roles: ["on call"] }, undefined],
])("reads %s in %j as %s", (roleClaim, claims, role) => {
  expect(roleOf({ sub: "u1", ...claims }, settings({ roleClaim }))).toBe(role);
});

it.each([
  ["email", { email: "a@bank.example" }, "a@bank.example"],
  ["email", { email: "a@bank.example", email_verified: false }, "u1"],
  ["email", {}, "u1"],
  ["upn", { upn: "a", email_verified: false }, "a"],
  ["upn", { upn: "a\nb" }, "u1"],
])("names a person by %s in %j as %s", (identityClaim, claims, name) => {
  expect(nameOf({ sub: "u1", ...claims }, settings({ identityClaim }))).toBe(name);
});
