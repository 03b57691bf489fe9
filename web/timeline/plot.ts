import type { Vantage } from "../../processor/model/verdict.js";
import { type Html, html } from "../../report/html.js";
import { callClock } from "../pages/format.js";
import { extentOf, type Mark, type Stretch } from "./marks.js";
import { duration, isWork, packedRows } from "./work-marks.js";

const TICK_STEPS_MS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600].map((s) => s * 1000);
const MAX_TICKS = 7;
export const MAX_ROOMY_MARKS = 40;
/** Up to this many calls in a lane get a row and a name each. */
const MAX_NAMED_CALLS = 8;
/** Short turns share one scale, so that a long wait looks long. */
const MIN_SPAN_MS = 6000;
/** A mark shorter than this share of its picture cannot hold its label on any screen. */
const SLIVER_SHARE = 0.05;
/** Room at the right for a mark that is drawn wider than it lasted. */
const MARGIN_SHARE = 0.06;

/**
 * Draws the timelines of one page. They are HTML, so that their text keeps its size at any width.
 * The page's policy forbids style attributes, so positions become classes, which `css` defines.
 */
export class Plotter {
  /** In thousandths of a picture's width: each start, width and end that a class stands for. */
  readonly #used = { x: new Set<number>(), w: new Set<number>(), e: new Set<number>() };

  get css(): string {
    return Object.entries(this.#used)
      .flatMap(([name, used]) => [...used].map((at) => `.${name}${at}{--${name}:${at / 10}%}`))
      .join("");
  }

  /** `linkTo` makes each mark a link, for a map of the whole call. */
  draw(
    marks: readonly Mark[],
    options: { callStartMs: number; description: string; linkTo?: (mark: Mark) => string },
  ): Html | false {
    if (marks.length === 0) return false;
    const { fromMs, toMs } = extentOf(marks);
    const view = {
      fromMs,
      toMs: fromMs + Math.max(MIN_SPAN_MS, toMs - fromMs) * (1 + MARGIN_SHARE),
    };
    const crowded = marks.filter((mark) => !isWork(mark)).length > MAX_ROOMY_MARKS;
    const inLane = (lane: Mark["lane"]): Mark[] => marks.filter((mark) => mark.lane === lane);
    const draw = (mark: Mark): Html => this.#mark(mark, view, options.linkTo?.(mark));
    const lane = (name: string, drawn: readonly Mark[]): Html =>
      html`<div class="lane"><span class="name">${name}</span>${drawn.map(draw)}${
        !crowded && this.#captions(drawn, view)
      }</div>`;
    const workLane = (name: string, calls: readonly Mark[]): Html | false => {
      const isMap = options.linkTo !== undefined;
      const rows =
        isMap || calls.length > MAX_NAMED_CALLS
          ? packedRows(calls).map((row) => row.map(draw))
          : calls.map((call) => [draw(call), this.#tag(call, view)]);
      return (
        calls.length > 0 &&
        html`<div class="lane work"><span class="name">${name}</span>${rows.map(
          (row) => html`<div class="run">${row}</div>`,
        )}</div>`
      );
    };
    const waits = (vantage: Vantage): Html[] =>
      inLane("wait")
        .filter(({ look }) => look.startsWith(vantage))
        .map((mark) => this.#wait(mark, view));
    // An empty Played lane says that nothing played, so it is drawn only where there is a report.
    const [playback, callerWaits] = [inLane("playback"), waits("caller")];
    return html`<div class="plot ${crowded && "crowded"}" role="img"
      aria-label="${options.description}">
      ${this.#ticks(view, options.callStartMs)}
      ${inLane("silence").map(draw)}
      ${lane("Caller", inLane("caller"))}
      ${waits("server")}
      ${lane("Agent", inLane("agent"))}
      ${workLane("Model", inLane("model"))}
      ${workLane("Tools", inLane("tool"))}
      ${callerWaits}
      ${playback.length + callerWaits.length > 0 && lane("Played", playback)}
    </div>`;
  }

  #mark(mark: Mark, view: Stretch, href: string | undefined): Html {
    const classes = `${mark.lane === "silence" ? "silence" : "mark"} ${mark.look}`;
    const attributes = html`class="${classes} ${this.#place(mark, view)}" title="${mark.text}"`;
    const content = html`<span>${mark.sign && html`<b>${mark.sign}</b>`}${
      mark.label && html`<span class="label">${mark.label}</span>`
    }${mark.short && html`<span class="short">${mark.short}</span>`}</span>`;
    // The turns below the map are the keyboard's way to the same places.
    return href
      ? html`<a ${attributes} href="${href}" tabindex="-1">${content}</a>`
      : html`<div ${attributes}>${content}</div>`;
  }

  /** Cached speech is sent in an instant, so its label goes in the room before the next mark. */
  #captions(lane: readonly Mark[], view: Stretch): Html[] {
    const bars = lane
      .filter(({ label }) => label)
      .sort((left, right) => left.fromMs - right.fromMs);
    return bars.flatMap((mark, position) => {
      const share = shareOf(mark.toMs, view) - shareOf(mark.fromMs, view);
      if (!mark.message || share >= SLIVER_SHARE) return [];
      const end = this.#percent("e", shareOf(bars[position + 1]?.fromMs ?? view.toMs, view));
      return html`<div class="caption ${this.#place(mark, view)} ${end}"
        ><span class="label">${mark.label}</span></div>`;
    });
  }

  #tag(call: Mark, view: Stretch): Html {
    return html`<div class="tag ${this.#percent("x", shareOf(call.fromMs, view))}"
      ><span>${call.sign && html`<b>${call.sign}</b>`}<bdi>${call.label}</bdi
      ><span>${duration(call.toMs - call.fromMs)}</span></span></div>`;
  }

  #wait(mark: Mark, view: Stretch): Html {
    return html`<div class="wait ${mark.look} ${this.#place(mark, view)}"
      ><span>${mark.label}</span></div>`;
  }

  #ticks(view: Stretch, callStartMs: number): Html[] {
    const leastMs = (view.toMs - view.fromMs) / MAX_TICKS;
    const stepMs = TICK_STEPS_MS.find((step) => step >= leastMs) ?? leastMs;
    const first = Math.ceil((view.fromMs - callStartMs) / stepMs);
    return Array.from({ length: MAX_TICKS }, (_, step) => callStartMs + (first + step) * stepMs)
      .filter((atMs) => shareOf(atMs, view) < 1 - MARGIN_SHARE)
      .map(
        (atMs) =>
          html`<span class="tick ${this.#percent("x", shareOf(atMs, view))}"
            >${callClock(atMs - callStartMs)}</span>`,
      );
  }

  #place({ fromMs, toMs }: Stretch, view: Stretch): string {
    const left = shareOf(fromMs, view);
    return `${this.#percent("x", left)} ${this.#percent("w", shareOf(toMs, view) - left)}`;
  }

  #percent(variable: "x" | "w" | "e", share: number): string {
    const thousandths = Math.round(share * 1000);
    this.#used[variable].add(thousandths);
    return `${variable}${thousandths}`;
  }
}

function shareOf(atMs: number, view: Stretch): number {
  return (atMs - view.fromMs) / (view.toMs - view.fromMs);
}

export function legend(): Html {
  const keys = [
    ["mark input", "", "Caller's input"],
    ["mark filler good", "F", "Filler"],
    ["mark answer good", "A", "Answer"],
    ["mark confirmation good", "Q", "Question"],
    ["silence", "✕", "No audio"],
    ["mark pin warn", "▼", "Barge-in"],
    ["mark pin", "▽", "Barge-in ignored or failed"],
    ["mark pin warn", "⊘", "Input suppressed"],
    ["mark pin", "…", "Silence timeout"],
    ["mark pin bad", "!", "Failure"],
    ["mark pin good", "✓", "Stopped by the guard"],
  ];
  return html`<ul class="legend" aria-hidden="true">${keys.map(
    ([look, sign, text]) =>
      html`<li><span class="${look}"><span><b>${sign}</b></span></span>${text}</li>`,
  )}</ul>`;
}
