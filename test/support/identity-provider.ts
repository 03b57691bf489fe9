import { generateKeyPairSync, type KeyObject, sign } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import Provider from "oidc-provider";
import { onTestFinished } from "vitest";

export const CLIENT = { id: "deadair", secret: "the-client-secret+with/signs" };

/** Each account is named for what it is. */
const ROLES: Record<string, string[]> = {
  viewer: ["staff", "viewer"],
  reviewer: ["reviewer"],
  outsider: ["staff"],
};

export const newKey = () => generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey;
const KEY = newKey();

export interface Forgery {
  readonly claims?: object;
  readonly key?: KeyObject;
}

function forge(idToken: string, { claims, key = KEY }: Forgery) {
  const [header, payload] = idToken.split(".");
  const changed = { ...JSON.parse(Buffer.from(payload, "base64url").toString()), ...claims };
  const signed = `${header}.${Buffer.from(JSON.stringify(changed)).toString("base64url")}`;
  return `${signed}.${sign("sha256", Buffer.from(signed), key).toString("base64url")}`;
}

/**
 * A real `oidc-provider` on loopback, with pages of our own since its stock ones load fonts. It is
 * named localhost, so that to a browser it is another site than a deadair on 127.0.0.1.
 */
export async function startProvider(
  publicUrl: string,
  { claimsInIdToken = false, takesPost = true } = {},
) {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  const issuer = `http://localhost:${port}`;
  const idp = {
    issuer,
    /** Changes each ID token on its way out. */
    forgery: undefined as Forgery | undefined,
    stop: () => server.close().closeAllConnections(),
    start: () => once(server.listen(port, "127.0.0.1"), "listening"),
  };
  onTestFinished(idp.stop);

  const provider = new Provider(issuer, {
    clients: [
      {
        client_id: CLIENT.id,
        client_secret: CLIENT.secret,
        redirect_uris: [`${publicUrl}/sign-in/callback`],
      },
    ],
    jwks: { keys: [KEY.export({ format: "jwk" })] },
    cookies: { keys: ["for tests"] },
    clientAuthMethods: [
      "client_secret_basic",
      ...(takesPost ? ["client_secret_post" as const] : []),
    ],
    pkce: { required: () => true },
    claims: { email: ["email"], profile: ["roles"] },
    conformIdTokenClaims: !claimsInIdToken,
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    features: { devInteractions: { enabled: false } },
    renderError: (context, out) => {
      context.body = out;
    },
    findAccount: (_context, id) => ({
      accountId: id,
      claims: () => ({ sub: id, email: `${id}@bank.example`, roles: ROLES[id] }),
    }),
  });

  provider.use(async (context, next) => {
    if (!context.path.startsWith("/interaction/")) {
      await next();
      const body = context.body as { id_token?: string } | undefined;
      if (body?.id_token && idp.forgery) body.id_token = forge(body.id_token, idp.forgery);
    } else if (context.query.account === undefined) {
      context.type = "html";
      context.body = `<form><input name="account" aria-label="Account"><button>Go on</button></form>`;
    } else {
      const accountId = String(context.query.account);
      const grant = new provider.Grant({ accountId, clientId: CLIENT.id });
      grant.addOIDCScope("openid email profile");
      const result = ROLES[accountId]
        ? { login: { accountId }, consent: { grantId: await grant.save() } }
        : { error: "access_denied" };
      context.redirect(await provider.interactionResult(context.req, context.res, result));
    }
  });
  server.on("request", provider.callback());
  return idp;
}
