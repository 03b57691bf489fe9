import { METRICS } from "../../../metrics/catalogue.js";
import {
  BANK,
  type Case,
  during,
  flat,
  jump,
  series,
  steady,
  sum,
  type Values,
} from "../promtool.js";
import { shareCases } from "./shares.js";

const calls = (failed: Values, all: Values, labels = {}) => [
  ...series(METRICS.speechFailedCalls, labels, failed),
  ...series(METRICS.calls, labels, all),
];

/** An agent with a long healthy past, whose calls come at minute 25. */
const known = (failed: number, all: number, labels = {}) =>
  calls(jump(25, failed), jump(25, all, 1000), labels);

const brandNew = (failed: number, all: number) =>
  calls(during(28, 99, flat(failed)), during(28, 99, flat(all)));

/** One partition's counters, exposed by each node in turn. */
const handedOver = (failed: Values, owners: [string, (minute: number) => boolean][]) =>
  owners.flatMap(([instance, owns]) => {
    const owned =
      (values: Values): Values =>
      (minute) =>
        owns(minute) ? values(minute) : null;
    return calls(owned(failed), owned(sum(failed, flat(1000))), { instance, partition: "0" });
  });

const outage: Case[] = [
  {
    title: "three of six calls fail, and the providers are named",
    series: [
      ...known(3, 6),
      ...series(METRICS.failures, { stage: "synthesis", provider: "voice" }, jump(25, 2)),
      ...series(
        METRICS.failures,
        { stage: "recognition", provider: "unknown" },
        during(26, 99, flat(1)),
      ),
      ...series(METRICS.failures, { stage: "recognition", provider: "last-week" }, flat(7)),
      ...series(
        METRICS.failures,
        { stage: "synthesis", provider: "theirs", agent: "shop" },
        jump(25, 2),
      ),
    ],
    at: 30,
    fires: [BANK],
    annotations: {
      summary: "bank: speech is failing",
      description:
        "3 calls in 10 minutes had a synthesis or recognition failure. Failing: recognition by unknown. Failing: synthesis by voice.",
      calls_url: "http://localhost:9464/affected-calls?agent=bank&by=speech_failure&from=1080",
      runbook_url: "http://localhost:9464/runbooks#deadairspeechoutage",
      dashboard_url: "http://localhost:3000/d/deadair-on-call?var-agent=bank",
    },
  },
  { title: "two of two", series: known(2, 2), at: 30, fires: [] },
  { title: "three of seven", series: known(3, 7), at: 30, fires: [] },
  { title: "the failures were over ten minutes ago", series: known(3, 3), at: 40, fires: [] },
  { title: "three of a new agent's first six", series: brandNew(3, 6), at: 30, fires: [BANK] },
  { title: "two of a new agent's first two", series: brandNew(2, 2), at: 30, fires: [] },
  { title: "three of a new agent's first seven", series: brandNew(3, 7), at: 30, fires: [] },
  { title: "a bad past is not an outage", series: calls(flat(90), flat(100)), at: 30, fires: [] },
  {
    title: "the store was wiped",
    series: calls(jump(25, -40, 40), jump(25, -1000, 1000)),
    at: 30,
    fires: [],
  },
  {
    title: "one call fails on each of three nodes",
    series: ["a", "b", "c"].flatMap((instance, at) =>
      known(1, 2, { instance, partition: `${at}` }),
    ),
    at: 30,
    fires: [BANK],
  },
  {
    title: "the calls are judged while their partition is between nodes",
    series: handedOver(jump(25, 3), [
      ["a", (minute) => minute < 24],
      ["b", (minute) => minute >= 26],
    ]),
    at: 30,
    fires: [BANK],
  },
  {
    title: "two failures count once when their partition goes and comes back",
    series: handedOver(jump(25, 2), [
      ["a", (minute) => minute < 23 || minute >= 27],
      ["b", (minute) => minute >= 23 && minute < 27],
    ]),
    at: 30,
    fires: [],
  },
  {
    title: "two separate servers with different pasts are not compared",
    series: [...calls(flat(0), flat(10)), ...calls(flat(90), flat(100), { instance: "b" })],
    at: 30,
    fires: [],
  },
];

const message = (delivery: string) => ({ role: "answer", tts_provider: "voice", delivery });
const SILENCE = { ...BANK, tts_provider: "voice" };

/** Of 100 messages a minute, 3 were silent until the last quarter of an hour. */
const againstThreePercent = (silent: number) => [
  ...series(METRICS.messages, message("zero_playback"), sum(steady(3, 0, 45), steady(silent, 45))),
  ...series(METRICS.messages, message("sent"), sum(steady(97, 0, 45), steady(100 - silent, 45))),
];

export const SPEECH_CASES = {
  DeadairSpeechOutage: outage,
  DeadairSilentMessagesRising: [
    ...shareCases(METRICS.messages, 0.02, message("no_first_audio"), message("sent"), SILENCE),
    {
      title: "over twice the usual share",
      series: againstThreePercent(6.1),
      at: 60,
      fires: [SILENCE],
    },
    { title: "under twice the usual share", series: againstThreePercent(5.9), at: 60, fires: [] },
  ],
  DeadairPlaybackUnderruns: shareCases(
    METRICS.playbackTurns,
    0.1,
    { playback: "underrun" },
    { playback: "smooth" },
    BANK,
  ),
};
