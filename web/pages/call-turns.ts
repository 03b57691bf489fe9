import { inWords } from "../../processor/model/reason.js";
import { isFault, type TurnVerdict } from "../../processor/model/verdict.js";
import { type Html, html } from "../../report/html.js";
import { describeStages, HOW_TO_REPORT_WORK } from "../../report/stage-words.js";
import { type Mark, waitWords } from "../timeline/marks.js";
import { legend } from "../timeline/plot.js";
import { duration, isWork } from "../timeline/work-marks.js";
import { byTurn, type CallScene, marksInTurn } from "./call-scene.js";
import { callClock, capitalised, count, seconds, withCode } from "./format.js";
import { turnAnchor } from "./links.js";
import { badge, DELIVERY_WORDS, deliveryBadge, ROLE_NOUNS, serverCaveat } from "./words.js";

/** In a longer call, turns where nothing went wrong start folded. */
const MAX_UNFOLDED_TURNS = 8;

const SPEAKERS: Record<Mark["lane"], string> = {
  caller: "Caller",
  agent: "Agent",
  model: "Model",
  tool: "Tool",
  playback: "Played",
  silence: "Silence",
  wait: "Wait",
};

/** The whole call as a map, then each turn as a picture and in words. */
export function callTurns(scene: CallScene): Html {
  const turns = [...byTurn(scene.turns)].sort(([left], [right]) => left - right);
  const map = scene.plotter.draw(
    scene.marks.filter(({ lane }) => lane !== "wait"),
    {
      callStartMs: scene.startMs,
      description: "The whole call. Each turn is described below.",
      linkTo: (mark) => `#${turnAnchor(mark.turn)}`,
    },
  );
  return html`<h2>The whole call <small>${count(turns.length, "turn")}</small></h2>
    <div class="card timeline">
      <figure>${map} ${legend()}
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
  const turn = vantages.find(({ vantage }) => vantage === "server") ?? vantages[0];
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
      ${vantages.map(vantageNote)}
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

function vantageNote(turn: TurnVerdict): Html {
  const { playback } = turn;
  const timed = turn.outcome !== "untimed";
  const facts = playback
    ? [
        timed && waitSummary(turn),
        playback.received_ms !== null && `${seconds(playback.received_ms)} received`,
        playback.played_ms !== null && `${seconds(playback.played_ms)} played`,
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
