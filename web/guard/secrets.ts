import { createHash, createHmac, timingSafeEqual } from "node:crypto";

/** Hashing first makes the lengths equal, so that not even the secret's length shows. */
export function isSecret(candidate: string | undefined, secret: string | undefined): boolean {
  if (candidate === undefined || secret === undefined) return false;
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(candidate), digest(secret));
}

/** Hands a value to a browser to keep. It can be read there, but not changed or used late. */
export class Signer<Value> {
  readonly #purpose: string;
  readonly #key: string;

  /** What was signed for one purpose is worthless for another. */
  constructor(purpose: string, key: string) {
    this.#purpose = purpose;
    this.#key = key;
  }

  sign(value: Value, expiresAtMs: number): string {
    const payload = Buffer.from(JSON.stringify(value)).toString("base64url");
    return this.#withSignature(`${Math.floor(expiresAtMs)}.${payload}`);
  }

  read(signed: string | undefined, nowMs: number): (Value & { expiresAtMs: number }) | undefined {
    const [expiry, payload = ""] = (signed ?? "").split(".");
    const expiresAtMs = Number(expiry);
    const holds =
      expiresAtMs > nowMs && isSecret(signed, this.#withSignature(`${expiry}.${payload}`));
    if (!holds) return undefined;
    return { ...(JSON.parse(Buffer.from(payload, "base64url").toString()) as Value), expiresAtMs };
  }

  #withSignature(text: string): string {
    const signature = createHmac("sha256", this.#key).update(`${this.#purpose} ${text}`);
    return `${text}.${signature.digest("base64url")}`;
  }
}
