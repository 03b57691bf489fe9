import type { IncomingMessage } from "node:http";

/** Someone whom the identity provider vouched for. */
export interface Person {
  /** What their reviews are signed with. */
  readonly name: string;
  /** The provider's own id for them, which outlasts a change of name. */
  readonly subject: string;
  readonly role: "viewer" | "reviewer";
}

/** Who is asking, as far as the guard could tell. */
export interface Visitor {
  readonly person?: Person;
  /** It holds the token where people sign in as themselves, so any name it gives is its own word. */
  readonly isScript?: boolean;
  readonly hasSession?: boolean;
}

const visitors = new WeakMap<IncomingMessage, Visitor>();

export function admit(request: IncomingMessage, visitor: Visitor): void {
  visitors.set(request, visitor);
}

export function visitorOf(request: IncomingMessage): Visitor {
  return visitors.get(request) ?? {};
}
