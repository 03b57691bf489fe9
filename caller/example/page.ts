import { PlaybackMeter, sendReport, type TurnReport } from "../meter/index.js";
import { Player } from "./player.js";

/** The close code of a connection that ended with no close frame. */
const CLOSED_ABNORMALLY = 1006;

const dialForm = document.querySelector("#dial") as HTMLFormElement;
const talkForm = document.querySelector("#talk") as HTMLFormElement;

dialForm.onsubmit = (event): void => {
  event.preventDefault();
  const fields = new FormData(dialForm);
  call(String(fields.get("agent")), String(fields.get("reports")), fields.has("suspend"));
};

function call(agentUrl: string, reportUrl: string, suspend: boolean): void {
  const conversationId = `web-${crypto.randomUUID()}`;
  // A page cannot set a header on a websocket. A proxy must copy this into the channel's id header.
  const url = new URL(agentUrl);
  url.searchParams.set("conversation_id", conversationId);
  const socket = new WebSocket(url);
  const context = new AudioContext();
  if (suspend) context.suspend();
  let line: { meter: PlaybackMeter; player: Player } | undefined;
  showInCall(true);

  socket.onmessage = ({ data }): void => {
    const frame = JSON.parse(data);
    if (frame.type === "handshake") {
      const meter = new PlaybackMeter({
        conversationId,
        sampleRate: frame.sample_rate,
        build: "example-1",
        onReport: (report) => deliver(reportUrl, report),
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
    socket.close();
    context.close();
    log(lost ? "The connection failed." : "The call ended.");
    showInCall(false);
  };
  socket.onclose = ({ code }): void => end(code === CLOSED_ABNORMALLY);
  talkForm.onreset = (): void => end(false);
  window.onpagehide = (): void => end(false);
}

function deliver(url: string, report: TurnReport): void {
  const seconds = (field: "playedMs" | "receivedMs"): string =>
    (report.segments.reduce((total, segment) => total + segment[field], 0) / 1000).toFixed(1);
  const turn = `Turn ${report.sequence} played ${seconds("playedMs")} s of ${seconds("receivedMs")} s`;
  sendReport(url, report).then(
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
