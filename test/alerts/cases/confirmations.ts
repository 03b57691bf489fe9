import { METRICS } from "../../../metrics/catalogue.js";
import { BANK, type Case, during, flat, jump, series, type Values } from "../promtool.js";

const VOICE = { tts_provider: "voice" };
const FIRING = [{ ...BANK, ...VOICE }];

const open = (values: Values, labels = {}) =>
  series(METRICS.acceptedUndeliveredOpen, { ...VOICE, ...labels }, values);

const annotations = (agent: string, count: number, filter: string, variable = filter) => ({
  summary: `${agent}: a caller said yes to a question that was not delivered`,
  description: `An action may have run without consent. Unreviewed in the last 24 h: ${count}. Speech provider: voice.`,
  calls_url: `http://localhost:9464/findings?agent=${filter}&accepted=true&review=open`,
  runbook_url: "http://localhost:9464/runbooks#deadairacceptedundelivered",
  dashboard_url: `http://localhost:3000/d/deadair-on-call?var-agent=${variable}`,
});

const ODD_NAME = 'a&b=c #{{ "x" }}';

const accepted: Case[] = [
  { title: "nothing is open", series: open(flat(0)), at: 5, fires: [] },
  {
    title: "an agent's first sample is already a finding",
    series: open(during(5, 99, flat(1))),
    at: 5,
    fires: FIRING,
    annotations: annotations("bank", 1, "bank"),
  },
  { title: "a review clears it at once", series: open(jump(5, -1, 1)), at: 5, fires: [] },
  {
    title: "it holds through a restart",
    series: open(during(0, 2, flat(1))),
    at: 10,
    fires: FIRING,
  },
  {
    title: "it lets go of a series long gone",
    series: open(during(0, 2, flat(1))),
    at: 15,
    fires: [],
  },
  {
    title: "a node dies just after the finding",
    series: [
      ...open(during(0, 4, jump(3, 1)), { partition: "0" }),
      ...open(flat(0), { partition: "1", instance: "b" }),
    ],
    at: 5,
    fires: FIRING,
  },
  {
    title: "a review after a failover clears it, whatever the dead node last said",
    series: [
      ...open(during(0, 3, flat(1)), { partition: "0" }),
      ...open(during(3, 99, jump(5, -1, 1)), { partition: "0", instance: "b" }),
    ],
    at: 5,
    fires: [],
  },
  {
    title: "partitions add up, and one that two nodes expose counts once",
    series: [
      ...open(flat(1), { partition: "0" }),
      ...open(flat(1), { partition: "0", instance: "b" }),
      ...open(flat(2), { partition: "1", instance: "b" }),
    ],
    at: 5,
    fires: FIRING,
    annotations: annotations("bank", 3, "bank"),
  },
  {
    title: "an agent's name stays text",
    series: open(flat(1), { agent: ODD_NAME }),
    at: 5,
    fires: [{ agent: ODD_NAME, ...VOICE }],
    annotations: annotations(ODD_NAME, 1, "a%26b%3Dc+%23%7B%7B+%22x%22+%7D%7D"),
  },
  {
    title: "the overflow label links to every agent's findings",
    series: open(flat(1), { agent: "(other)" }),
    at: 5,
    fires: [{ agent: "(other)", ...VOICE }],
    annotations: annotations("(other)", 1, "", "%28other%29"),
  },
];

const SORTS = ["no_first_audio", "zero_playback", "partial", "unverified", "interrupted"].flatMap(
  (delivery) => ["confirmed", "none"].map((resolution) => ({ delivery, resolution })),
);

function warning(matches: (sort: (typeof SORTS)[number]) => boolean): Case[] {
  const findings = (sorts: typeof SORTS, values: Values) =>
    sorts.flatMap((sort) => series(METRICS.findingsOpen, { ...VOICE, ...sort }, values));
  return [
    ...SORTS.filter(matches).map((sort) => ({
      title: `a first finding is ${sort.delivery} and ${sort.resolution}`,
      series: findings([sort], flat(1)),
      at: 5,
      fires: FIRING,
    })),
    { title: "all are reviewed", series: findings(SORTS, jump(5, -1, 1)), at: 5, fires: [] },
    {
      title: "only other sorts are open, a yes over the end of a question among them",
      series: findings(
        SORTS.filter((sort) => !matches(sort)),
        flat(1),
      ),
      at: 5,
      fires: [],
    },
  ];
}

export const CONFIRMATION_CASES = {
  DeadairAcceptedUndelivered: accepted,
  DeadairConfirmationNoFirstAudio: warning(({ delivery }) => delivery === "no_first_audio"),
  DeadairConfirmationZeroPlayback: warning(({ delivery }) => delivery === "zero_playback"),
  DeadairConfirmationCutShort: warning(({ delivery }) => delivery === "partial"),
  DeadairAcceptedUnverified: warning(
    ({ delivery, resolution }) => delivery === "unverified" && resolution === "confirmed",
  ),
};
