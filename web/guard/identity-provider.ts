import * as openid from "openid-client";
import type { OidcSettings } from "../../config/sign-in.js";
import { type Claims, claimAt } from "./claims.js";

export const CALLBACK_PATH = "/sign-in/callback";

const TIMEOUT_SECONDS = 5;

/** What ties the provider's answer to the browser that asked for it. */
export interface Attempt {
  readonly state: string;
  readonly nonce: string;
  readonly verifier: string;
}

/** OpenID Connect's authorization code flow, with PKCE. Only a sign-in ever waits for it. */
export class IdentityProvider {
  readonly #settings: OidcSettings;
  readonly #callbackUrl: string;
  #discovery: Promise<openid.Configuration> | undefined;

  constructor(settings: OidcSettings) {
    this.#settings = settings;
    this.#callbackUrl = new URL(settings.publicUrl + CALLBACK_PATH).href;
  }

  /** `afresh` has the provider ask who this is, even if it remembers. */
  async begin(afresh: boolean): Promise<{ url: URL; attempt: Attempt }> {
    const [state, nonce] = [openid.randomState(), openid.randomNonce()];
    const verifier = openid.randomPKCECodeVerifier();
    const url = openid.buildAuthorizationUrl(await this.#discover(), {
      redirect_uri: this.#callbackUrl,
      scope: [...new Set(["openid", "email", "profile", ...this.#settings.scopes])].join(" "),
      state,
      nonce,
      code_challenge: await openid.calculatePKCECodeChallenge(verifier),
      code_challenge_method: "S256",
      ...(afresh && { prompt: "login" }),
    });
    return { url, attempt: { state, nonce, verifier } };
  }

  /** Throws unless the ID token's signature, issuer, audience, expiry and nonce are all right. */
  async finish(query: string, { state, nonce, verifier }: Attempt): Promise<Claims> {
    const provider = await this.#discover();
    const tokens = await openid.authorizationCodeGrant(
      provider,
      new URL(`${this.#callbackUrl}?${query}`),
      { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: verifier },
    );
    const claims = tokens.claims();
    if (!claims) throw new Error("The provider sent no ID token.");
    const { roleClaim, identityClaim } = this.#settings;
    const isWhole = [roleClaim, identityClaim].every((name) => claimAt(claims, name) !== undefined);
    if (isWhole || !provider.serverMetadata().userinfo_endpoint) return claims;
    return {
      ...(await openid.fetchUserInfo(provider, tokens.access_token, claims.sub)),
      ...claims,
    };
  }

  /** Never kept, so nobody is sent to a provider that is down, and its new keys are seen at once. */
  #discover(): Promise<openid.Configuration> {
    const { issuer, clientId, clientSecret } = this.#settings;
    const execute = [
      openid.enableNonRepudiationChecks,
      ...(issuer.startsWith("http:") ? [openid.allowInsecureRequests] : []),
    ];
    const options = { execute, timeout: TIMEOUT_SECONDS };
    this.#discovery ??= openid
      .discovery(new URL(issuer), clientId, undefined, sendingSecret(clientSecret), options)
      .finally(() => {
        this.#discovery = undefined;
      });
    return this.#discovery;
  }
}

/** In the body where that is offered, since providers differ on how to decode the header. */
function sendingSecret(secret: string): openid.ClientAuth {
  return (server, ...request) => {
    const takesPost = server.token_endpoint_auth_methods_supported?.includes("client_secret_post");
    const method = takesPost ? openid.ClientSecretPost : openid.ClientSecretBasic;
    return method(secret)(server, ...request);
  };
}

/** Why the provider failed, in words alone: the errors' other fields hold tokens and claims. */
export function failureInWords(error: unknown): string {
  if (error instanceof Response) return `HTTP ${error.status}`;
  if (!(error instanceof Error)) return "";
  const { error: code, error_description: description, status } = Object(error);
  const parts = [error.message, status && `HTTP ${status}`, code, description];
  return [...parts, failureInWords(error.cause)].filter(Boolean).join(": ");
}
