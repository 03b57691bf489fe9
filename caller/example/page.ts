import { keepTicket, PlaybackMeter, sendReport, type TurnReport } from "../meter/index.js";
import { Player } from "./player.js";

/** The close code of a connection that ended with no close frame. */
const CLOSED_ABNORMALLY = 1006;

interface Conversation {
  readonly conversationId: string;
  /** Where this page, and no other, gets tickets for it. */
  readonly ticketUrl?: string;
}

const dialForm = document.querySelector("#dial") as HTMLFormElement;
const talkForm = document.querySelector("#talk") as HTMLFormElement;

dialForm.onsubmit = async (event): Promise<void> => {
  event.preventDefault();
  const fields = new FormData(dialForm);
  showInCall(true);
  call(await startConversation(), fields);
};

/** The back end chooses the id, so that it signs tickets for no one else's conversation. */
async function startConversation(): Promise<Conversation> {
  const response = await fetch("/calls", { method: "POST" }).catch(() => null);
  if (response?.ok) return response.json();
  log("No back end answered, so this call's reports have no ticket.");
  return { conversationId: `web-${crypto.randomUUID()}` };
}

function call({ conversationId, ticketUrl }: Conversation, fields: FormData): void {
  const reportUrl = String(fields.get("reports"));
  const ticket = ticketUrl
    ? keepTicket(async () => (await fetch(ticketUrl, { method: "POST" })).text())
    : undefined;
  // A page cannot set a header on a websocket. A proxy must copy this into the channel's id header.
  const url = new URL(String(fields.get("agent")));
  url.searchParams.set("conversation_id", conversationId);
  const socket = new WebSocket(url);
  const context = new AudioContext();
  if (fields.has("suspend")) context.suspend();
  let line: { meter: PlaybackMeter; player: Player } | undefined;

  socket.onmessage = ({ data }): void => {
    const frame = JSON.parse(data);
    if (frame.type === "handshake") {
      const meter = new PlaybackMeter({
        conversationId,
        sampleRate: frame.sample_rate,
        build: "example-1",
        onReport: (report) => deliver(reportUrl, report, ticket?.current),
      });
      line = { meter, player: new Player(context, meter, frame.sample_rate) };
      log(`Connected as ${conversationId}.`);
    } else if (frame.audio) {
      const bytes = Uint8Array.from(atob(frame.audio), (character) => character.charCodeAt(0));
      line?.player.play(new Int16Array(bytes.buffer));
    } else if (frame.marker) {
      line?.player.whenPlayed(() => socket.send(JSON.stringify({ marker: frame.marker })));
    } else if (frame.interruptPlayback) {
      line?.player.stop();
      line?.meter.interrupted();
    }
  };

  talkForm.onsubmit = (event): void => {
    event.preventDefault();
    socket.send(JSON.stringify({ text: new FormData(talkForm).get("line") }));
    // With a microphone, call voiceStarted and voiceEnded from your voice detector instead.
    line?.meter.voiceEnded();
  };

  const end = (lost: boolean): void => {
    socket.onclose = null;
    socket.onmessage = null;
    window.onpagehide = null;
    line?.player.stop();
    line?.meter.close({ lost });
    ticket?.stop();
    socket.close();
    context.close();
    log(lost ? "The connection failed." : "The call ended.");
    showInCall(false);
  };
  socket.onclose = ({ code }): void => end(code === CLOSED_ABNORMALLY);
  talkForm.onreset = (): void => end(false);
  window.onpagehide = (): void => end(false);
}

function deliver(url: string, report: TurnReport, ticket: string | undefined): void {
  const seconds = (field: "playedMs" | "receivedMs"): string =>
    (report.segments.reduce((total, segment) => total + segment[field], 0) / 1000).toFixed(1);
  const turn = `Turn ${report.sequence} played ${seconds("playedMs")} s of ${seconds("receivedMs")} s`;
  sendReport(url, report, { ticket }).then(
    () => log(`${turn}, and was reported.`),
    (error: Error) => log(`${turn}, and could not be reported: ${error.message}`),
  );
}

function showInCall(inCall: boolean): void {
  dialForm.querySelector("fieldset")?.toggleAttribute("disabled", inCall);
  talkForm.querySelector("fieldset")?.toggleAttribute("disabled", !inCall);
}

function log(text: string): void {
  const item = document.createElement("li");
  item.textContent = text;
  document.querySelector("#log")?.append(item);
}
