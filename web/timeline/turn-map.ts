import type { TurnVerdict } from "../../processor/model/verdict.js";
import { type Html, html } from "../../report/html.js";
import { extentOf, type Mark, waitWords } from "./marks.js";
import { MAX_ROOMY_MARKS } from "./plot.js";
import { isWork } from "./work-marks.js";

/** Over more time than this, a turn's marks fall on the same few pixels. */
const MAX_ROOMY_MS = 90_000;

export interface MappedTurn {
  readonly turn: TurnVerdict;
  readonly marks: readonly Mark[];
  readonly href: string;
}

/** Whether these marks can be told apart in one picture that is drawn to scale. */
export function fitsOnePicture(marks: readonly Mark[]): boolean {
  const { fromMs, toMs } = extentOf(marks);
  const roomy = marks.filter((mark) => !isWork(mark)).length <= MAX_ROOMY_MARKS;
  return roomy && toMs - fromMs <= MAX_ROOMY_MS;
}

/** A long call's map: a box for each turn, which grows to hold its signs, so none covers another. */
export function turnMap(turns: readonly MappedTurn[]): Html {
  return html`<div class="turn-map" role="img"
    aria-label="A box for each turn. Each turn is described below.">${turns.map(box)}</div>`;
}

function box({ turn, marks, href }: MappedTurn): Html {
  // A silence follows from a faulty message, which has its own sign.
  const signed = marks.filter((mark) => mark.lane !== "silence" && signOf(mark));
  const isFaulty = marks.some(({ message, look }) => message && look.endsWith("bad"));
  // The turns below the map are the keyboard's way to the same places.
  return html`<a href="${href}" class="${isFaulty && "faulty"}" tabindex="-1"><strong>${turn.turn}</strong>${
    turn.outcome !== "untimed" && html`<small>${waitWords(turn, turn.answer_ms)}</small>`
  }${signed.map((mark) => html`<b class="${mark.look}" title="${mark.text}">${signOf(mark)}</b>`)}</a>`;
}

function signOf({ sign, message }: Mark): string {
  return (message?.role === "confirmation" ? "Q" : "") + sign;
}
