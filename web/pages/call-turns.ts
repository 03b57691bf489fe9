import { turnPath } from "../../processor/model/call-path.js";
import type { Playback } from "../../processor/model/playback-report.js";
import { inWords } from "../../processor/model/reason.js";
import { isFault, type TurnVerdict } from "../../processor/model/verdict.js";
import { type Html, html } from "../../report/html.js";
import { describeStages, HOW_TO_REPORT_WORK } from "../../report/stage-words.js";
import { type Mark, waitWords } from "../timeline/marks.js";
import { legend } from "../timeline/plot.js";
import { fitsOnePicture, turnMap } from "../timeline/turn-map.js";
import { duration, isWork } from "../timeline/work-marks.js";
import { byTurn, type CallScene, marksInTurn } from "./call-scene.js";
import { callClock, capitalised, count, seconds, withCode } from "./format.js";
import { callPath, turnAnchor } from "./links.js";
import { badge, DELIVERY_WORDS, deliveryBadge, ROLE_NOUNS, serverCaveat } from "./words.js";

/** In a longer call, turns where nothing went wrong start folded. */
const MAX_UNFOLDED_TURNS = 8;

const MIN_NOTED_SILENCE_MS = 100;

const SPEAKERS: Record<Mark["lane"], string> = {
  caller: "Caller",
  agent: "Agent",
  model: "Model",
  tool: "Tool",
  playback: "Played",
  silence: "Silence",
  wait: "Wait",
};

/** The call as a map, then each turn as a picture and in words. A part comes with `otherTurns`. */
export function callTurns(scene: CallScene, otherTurns?: Html): Html {
  const turns = [...byTurn(scene.turns)].sort(([left], [right]) => left - right);
  const heading = otherTurns
    ? `Turns ${turns[0]?.[0]} to ${turns.at(-1)?.[0]}`
    : html`The whole call <small>${count(turns.length, "turn")}</small>`;
  return html`<h2 id="turns">${heading}</h2>
    ${otherTurns}
    <div class="card timeline">
      <figure>${callMap(
        scene,
        turns.flatMap(([, vantages]) => leading(vantages) ?? []),
      )}
        <figcaption>The agent's bars show when audio was sent, which can be faster than it plays, and is
          no proof that it played. ${serverCaveat(scene.calls)}</figcaption>
      </figure>
      ${
        reportsNoWork(scene) &&
        html`<p class="callout no-work">This call reports no model or tool calls, so their part of each
          wait is unknown. ${withCode(HOW_TO_REPORT_WORK)}</p>`
      }
      ${turns.map(([number, vantages]) =>
        turnRow(scene, number, vantages, turns.length <= MAX_UNFOLDED_TURNS),
      )}
    </div>`;
}

function callMap(scene: CallScene, turns: readonly TurnVerdict[]): Html {
  const marks = scene.marks.filter(({ lane }) => lane !== "wait");
  const linkTo = ({ turn }: Pick<Mark, "turn">): string =>
    turn === null ? callPath(scene.pageId) : turnPath(scene.pageId, turn);
  if (turns.length === 0 || fitsOnePicture(marks)) {
    const description = "The whole call. Each turn is described below.";
    return html`${scene.plotter.draw(marks, { callStartMs: scene.startMs, description, linkTo })}
      ${legend()}`;
  }
  return html`${turnMap(
    turns.map((turn) => ({ turn, marks: marksInTurn(scene, turn.turn), href: linkTo(turn) })),
  )} <p class="vantage">Each box is a turn, with its wait for the answer. ✕ marks a finding.</p> ${legend()}`;
}

/** The verdict that speaks for a turn that both sides reported. */
function leading(vantages: readonly TurnVerdict[]): TurnVerdict | undefined {
  return vantages.find(({ vantage }) => vantage === "server") ?? vantages[0];
}

function reportsNoWork({ turns, marks }: CallScene): boolean {
  const isUnreported = (turn: TurnVerdict): boolean =>
    turn.vantage === "server" && turn.answer_stages_ms?.tools === null;
  return turns.some(isUnreported) && !marks.some(isWork);
}

function turnRow(
  scene: CallScene,
  number: number,
  vantages: readonly TurnVerdict[],
  unfolded: boolean,
): Html {
  const marks = marksInTurn(scene, number);
  const turn = leading(vantages);
  if (!turn) return html``;
  const wrong =
    turn.outcome === "unanswered" || turn.messages.some(({ delivery }) => isFault(delivery));
  const description = `Turn ${number}, which is described in the list below.`;
  return html`<details class="turn" ${(unfolded || wrong) && "open"}>
    <summary><strong>Turn ${number}</strong> <small>${callClock(turn.at_ms - scene.startMs)}</small>
      <span>${waitSummary(turn)}</span> ${flags(turn)}</summary>
    <div id="${turnAnchor(number)}">
      ${scene.plotter.draw(marks, { callStartMs: scene.startMs, description })}
      ${stagesNote(turn)}
      <ol class="events">
        ${marks.filter(({ lane }) => lane !== "wait").map((mark) => event(mark, scene.startMs))}
      </ol>
      ${vantages.map((one) => vantageNote(one, marks))}
      <p class="vantage"><a href="${turnPath(scene.pageId, number)}">Link to this turn</a></p>
    </div>
  </details>`;
}

function stagesNote({ answer_ms: answerMs, answer_stages_ms: stages }: TurnVerdict): Html | false {
  return (
    answerMs !== null &&
    html`<p class="stages"><strong>The answer's ${seconds(answerMs)}:</strong> ${
      stages
        ? describeStages(stages, duration)
        : withCode("an earlier release judged this turn, and `deadair rejudge` adds its stages")
    }.</p>`
  );
}

function waitSummary(turn: TurnVerdict): string {
  if (turn.trigger === "greeting") return "Greeting";
  if (turn.trigger === "silence") return "After a silence timeout";
  const [firstAudio, answer] = [turn.first_audio_ms, turn.answer_ms].map((waitMs) =>
    waitWords(turn, waitMs),
  );
  return `First audio ${firstAudio} · answer ${answer}`;
}

function flags(turn: TurnVerdict): Html[] {
  const notable = turn.messages
    .filter(
      ({ role, delivery }) => role === "confirmation" || DELIVERY_WORDS[delivery].tone !== "good",
    )
    .map(({ role, delivery }) => {
      const { tone, label } = DELIVERY_WORDS[delivery];
      return html`${badge(tone, `${capitalised(ROLE_NOUNS[role])}: ${label.toLowerCase()}`)} `;
    });
  if (notable.length > 0 || turn.outcome === "answered" || turn.outcome === "untimed") {
    return notable;
  }
  return [badge(turn.outcome === "unverified" ? "unknown" : "warn", capitalised(turn.outcome))];
}

function event({ lane, fromMs, text, message }: Mark, callStartMs: number): Html {
  const source = [message?.tts_provider, message?.cache === "hit" && "cached"].filter(Boolean);
  return html`<li class="from-${lane}"><time>${callClock(fromMs - callStartMs, 1)}</time>
    <span>${SPEAKERS[lane]}</span>
    <span>${
      message
        ? html`${capitalised(ROLE_NOUNS[message.role])} ${deliveryBadge(message.delivery)}
            ${inWords(message.reason)} <small>${source.join(", ")}</small>`
        : text
    }</span></li>`;
}

/** The meter counts silence as it counts any audio. */
function playedWords(playedMs: number, { overlaps }: Playback, marks: readonly Mark[]): string {
  const silentMs = marks
    .filter(({ lane }) => lane === "playback")
    .reduce((restMs, { fromMs, toMs }) => restMs - (toMs - fromMs), playedMs);
  // Audio that overlapped also takes less time than its length.
  return overlaps === 0 && silentMs >= MIN_NOTED_SILENCE_MS
    ? `${seconds(playedMs - silentMs)} of sound and ${seconds(silentMs)} of silence played`
    : `${seconds(playedMs)} played`;
}

function vantageNote(turn: TurnVerdict, marks: readonly Mark[]): Html {
  const { playback } = turn;
  const timed = turn.outcome !== "untimed";
  const facts = playback
    ? [
        timed && waitSummary(turn),
        playback.received_ms !== null && `${seconds(playback.received_ms)} received`,
        playback.played_ms !== null && playedWords(playback.played_ms, playback, marks),
        count(playback.underruns, "underrun"),
        count(playback.overlaps, "overlap"),
        count(playback.interruptions, "interruption"),
        !playback.complete && "the report is incomplete",
        playback.client_build && `client ${playback.client_build}`,
      ]
    : [
        turn.processing_ms !== null && `Processing ${seconds(turn.processing_ms)}`,
        turn.first_byte_ms !== null && `first byte of speech ${seconds(turn.first_byte_ms)}`,
      ];
  return html`<p class="vantage">
    <strong>${turn.vantage === "caller" ? "Caller's side" : "Server side"}:</strong>
    ${inWords(turn.reason)} ${capitalised(facts.filter(Boolean).join(" · "))}</p>`;
}
