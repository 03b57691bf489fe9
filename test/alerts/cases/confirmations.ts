import { METRICS } from "../../../metrics/catalogue.js";
import { BANK, type Case, during, flat, jump, series, type Values } from "../promtool.js";

const VOICE = { tts_provider: "voice" };
const FIRING = [{ ...BANK, ...VOICE }];

const PAY = { ...BANK, tool: "pay" };

/** One node's gauges for a tool. The agent's own is always there while the node is. */
export const callsOpen = (
  values: Values,
  { tool = "pay", tool_outcome = "succeeded", ...labels }: Record<string, string> = {},
) => [
  ...series(METRICS.acceptedCallsOpen, { tool, tool_outcome, ...labels }, values),
  ...series(
    METRICS.acceptedUndeliveredOpen,
    { tts_provider: `${tool_outcome}-${tool}`, ...labels },
    (minute) => (values(minute) === null ? null : 0),
  ),
];
const ofAgent = (values: Values, labels = {}) =>
  series(METRICS.acceptedUndeliveredOpen, { ...VOICE, ...labels }, values);

const annotations = (
  who: string,
  count: number,
  detail: string,
  filters: string,
  variable = "bank",
) => ({
  summary: `${who}, and its question was not delivered`,
  description:
    `An action may have run without consent. Callers unreviewed in the last 24 h: ${count}. ${detail}`.trim(),
  calls_url: `http://localhost:9464/findings?${filters}&accepted=true&review=open`,
  runbook_url: "http://localhost:9464/runbooks#deadairacceptedundelivered",
  dashboard_url: `http://localhost:3000/d/deadair-on-call?var-agent=${variable}`,
});

const ODD_NAME = 'a&b=c #{{ "x" }} %d `\\';
const ODD_IN_URL = "a%26b%3Dc+%23%7B%7B+%22x%22+%7D%7D+%25d+%60%5C";
const RAN_ONCE = "The tool ran and succeeded for 1.";

const accepted: Case[] = [
  { title: "nothing is open", series: callsOpen(flat(0)), at: 5, fires: [] },
  {
    title: "an agent's first sample is already a finding",
    series: [...callsOpen(during(5, 99, flat(1))), ...ofAgent(during(5, 99, flat(1)))],
    at: 5,
    fires: [PAY],
    annotations: annotations(
      "bank: 1 caller said yes to pay",
      1,
      `${RAN_ONCE} Speech provider: voice.`,
      "agent=bank&tool=pay",
    ),
  },
  {
    title: "each tool has an alert, whatever its outcomes",
    series: [
      ...callsOpen(flat(1)),
      ...callsOpen(flat(1), { tool_outcome: "failed" }),
      ...callsOpen(flat(1), { tool: "block" }),
    ],
    at: 5,
    fires: [PAY, { ...BANK, tool: "block" }],
  },
  {
    title: "it says what the tool did, and which calls were synthetic",
    series: [
      ...callsOpen(flat(4)),
      ...callsOpen(flat(3), { tool_outcome: "unknown" }),
      ...callsOpen(flat(2), { tool_outcome: "failed", synthetic: "true" }),
      ...callsOpen(flat(1), { tool_outcome: "not_run" }),
    ],
    at: 5,
    fires: [PAY],
    annotations: annotations(
      "bank: 10 callers said yes to pay",
      10,
      "The tool ran and succeeded for 4. The tool may have run for 3. The tool ran and failed for 2. The tool did not run for 1. Synthetic calls among them: 2.",
      "agent=bank&tool=pay",
    ),
  },
  { title: "a review clears it at once", series: callsOpen(jump(5, -1, 1)), at: 5, fires: [] },
  {
    title: "it holds through a restart",
    series: callsOpen(during(0, 2, flat(1))),
    at: 10,
    fires: [PAY],
  },
  {
    title: "it lets go of a series long gone",
    series: callsOpen(during(0, 2, flat(1))),
    at: 15,
    fires: [],
  },
  {
    title: "a node dies just after the finding",
    series: [
      ...callsOpen(during(0, 4, jump(3, 1)), { partition: "0" }),
      ...callsOpen(flat(0), { partition: "1", instance: "b" }),
    ],
    at: 5,
    fires: [PAY],
  },
  {
    title: "a review during a failover clears it, though the new node never had the tool's series",
    series: [
      ...callsOpen(during(0, 3, flat(1)), { partition: "0" }),
      ...ofAgent(during(4, 99, flat(0)), { partition: "0", instance: "b" }),
    ],
    at: 5,
    fires: [],
  },
  {
    title: "partitions add up, and one that two nodes expose counts once",
    series: [
      ...callsOpen(flat(1), { partition: "0" }),
      ...callsOpen(flat(1), { partition: "0", instance: "b" }),
      ...callsOpen(flat(2), { partition: "1", instance: "b" }),
    ],
    at: 5,
    fires: [PAY],
    annotations: annotations(
      "bank: 3 callers said yes to pay",
      3,
      "The tool ran and succeeded for 3.",
      "agent=bank&tool=pay",
    ),
  },
  {
    title: "names stay text",
    series: callsOpen(flat(1), { agent: ODD_NAME, tool: ODD_NAME }),
    at: 5,
    fires: [{ agent: ODD_NAME, tool: ODD_NAME }],
    annotations: annotations(
      `${ODD_NAME}: 1 caller said yes to ${ODD_NAME}`,
      1,
      RAN_ONCE,
      `agent=${ODD_IN_URL}&tool=${ODD_IN_URL}`,
      ODD_IN_URL,
    ),
  },
  {
    title: "the overflow label filters nothing",
    series: callsOpen(flat(1), { agent: "(other)", tool: "(other)" }),
    at: 5,
    fires: [{ agent: "(other)", tool: "(other)" }],
    annotations: annotations(
      "(other): 1 caller said yes to a tool that is not named",
      1,
      RAN_ONCE,
      "agent=&tool=",
      "%28other%29",
    ),
  },
  {
    title: "a server of an earlier release still pages",
    series: ofAgent(flat(2)),
    at: 5,
    fires: [BANK],
    annotations: annotations(
      "bank: 2 callers said yes to a tool that is not named",
      2,
      "Speech provider: voice.",
      "agent=bank&tool=",
    ),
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
    {
      title: "it holds through a restart",
      series: findings(SORTS, during(0, 2, flat(1))),
      at: 5,
      fires: FIRING,
    },
    {
      title: "a review after a failover clears it, whatever the dead node last said",
      series: SORTS.flatMap((sort) => [
        ...findings([sort], during(0, 3, flat(1))),
        ...series(
          METRICS.findingsOpen,
          { ...VOICE, ...sort, instance: "b" },
          during(3, 99, flat(0)),
        ),
      ]),
      at: 5,
      fires: [],
    },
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
  DeadairTestPage: [
    {
      title: "a test page",
      series: series(METRICS.testPage, { severity: "page" }, flat(1)),
      at: 5,
      fires: [{ test: "true" }],
    },
    {
      title: "a test ticket pages nobody",
      series: series(METRICS.testPage, { severity: "ticket" }, flat(1)),
      at: 5,
      fires: [],
    },
    {
      title: "it is over",
      series: series(METRICS.testPage, { severity: "page" }, jump(5, -1, 1)),
      at: 5,
      fires: [],
    },
  ],
  DeadairConfirmationNoFirstAudio: warning(({ delivery }) => delivery === "no_first_audio"),
  DeadairConfirmationZeroPlayback: warning(({ delivery }) => delivery === "zero_playback"),
  DeadairConfirmationCutShort: warning(({ delivery }) => delivery === "partial"),
  DeadairAcceptedUnverified: warning(
    ({ delivery, resolution }) => delivery === "unverified" && resolution === "confirmed",
  ),
};
