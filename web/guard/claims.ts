import type { OidcSettings } from "../../config/sign-in.js";
import type { Person } from "./visitor.js";

export type Claims = Readonly<Record<string, unknown>> & { readonly sub: string };

/** Auth0's claims are named by URLs, dots and all. Keycloak's roles are nested. */
export function claimAt(claims: Claims, name: string): unknown {
  if (Object.hasOwn(claims, name)) return claims[name];
  return name.split(".").reduce<unknown>((value, key) => Object(value)[key], claims);
}

/** A claim holds one role, a list of them, or an object with one key for each. */
export function rolesIn(claim: unknown): string[] {
  const isKeyed = typeof claim === "object" && claim !== null && !Array.isArray(claim);
  const values: unknown[] = isKeyed ? Object.keys(claim) : [claim].flat();
  return values.filter((value) => typeof value === "string");
}

export function roleOf(claims: Claims, settings: OidcSettings): Person["role"] | undefined {
  const held = rolesIn(claimAt(claims, settings.roleClaim));
  if (settings.reviewers.some((value) => held.includes(value))) return "reviewer";
  return settings.viewers.some((value) => held.includes(value)) ? "viewer" : undefined;
}

/** The subject stands in for a name that is missing, unfit to show, or anybody's for the asking. */
export function nameOf(claims: Claims, { identityClaim }: OidcSettings): string {
  const name = claimAt(claims, identityClaim);
  const isUnverified = identityClaim === "email" && String(claims.email_verified) === "false";
  const isFit = typeof name === "string" && /^\P{Cc}{1,254}$/u.test(name.trim());
  return isFit && !isUnverified ? name.trim() : claims.sub;
}
