import { randomUUID } from "node:crypto";
import { fileURLToPath } from "node:url";
import express, { type Express } from "express";
// In your own back end, import this from "deadair".
import { checkKey, signTicket } from "../../collector/sources/playback/ticket.js";

/** Serves the example page, and signs tickets for the calls that it starts. */
export function createBackEnd(key: string): Express {
  checkKey(key);
  // This stands for your own sessions. To know a conversation's id must never be enough.
  const conversationsBySecret = new Map<string, string>();
  return express()
    .post("/calls", (_request, response) => {
      const conversationId = `web-${randomUUID()}`;
      const secret = randomUUID();
      conversationsBySecret.set(secret, conversationId);
      response.json({ conversationId, ticketUrl: `/tickets/${secret}` });
    })
    .post("/tickets/:secret", (request, response) => {
      const conversationId = conversationsBySecret.get(request.params.secret);
      if (conversationId) response.type("text").send(signTicket({ key, conversationId }));
      else response.sendStatus(404);
    })
    .use(express.static(fileURLToPath(new URL("..", import.meta.url))));
}
