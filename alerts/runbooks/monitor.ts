import { type Runbook, UNDO_AFTER_CATCH_UP, UNDO_UNSEEN } from "./runbook.js";

export const MONITOR_RUNBOOKS = {
  DeadairTestPage: {
    meaning:
      "Nothing is wrong. Someone ran `deadair test-page`, and the alert resolves by itself. If you ran it and nothing came, run it again and follow it through these steps.",
    checks: [
      "In Prometheus, `deadair_test_page` should be 1. If it is not, look at the target of deadair's job.",
      "On Prometheus's Alerts page, `DeadairTestPage` should be firing. If it is not listed, run `deadair init` again and reload the rules.",
      "Alertmanager should list it. If it does not, look at `alerting` in Prometheus's file.",
      "Read Alertmanager's log for the receiver's error, and look for a silence.",
    ],
    causes: [
      "The receiver has no destination, or its key file cannot be read.",
      "The last test is still firing, so this one only made it last longer.",
    ],
    undo: "None.",
  },
  DeadairDown: {
    meaning:
      "Calls carry on, and nothing is watching them. A silent confirmation would not page until deadair is back.",
    checks: [
      "Read the scrape error on Prometheus's Targets page.",
      "Check that `deadair serve` is running, and read its last log lines.",
      "Check that the Collector has disk for its queue, which holds the spans meanwhile.",
    ],
    causes: [
      "The process stopped, or cannot start because of a bad setting or a taken port.",
      "The scrape is refused: Prometheus lacks the `--metrics-token`, or uses a host name that `--allowed-host` does not list.",
      "The Prometheus job's name is not the `prometheus-job` that the rules were written with, which is `deadair` by default.",
    ],
    undo: `${UNDO_AFTER_CATCH_UP} Spans that an agent sent straight to deadair, with no Collector between, are lost.`,
  },
  DeadairStoreUnreadable: {
    meaning:
      "deadair is running and cannot read its verdicts, so the alerts about calls have no data. Callers are not affected.",
    checks: [
      "Read the error in deadair's log, and check `/readyz`.",
      "In a cluster, check that PostgreSQL is up and has free connections. Otherwise check the disk under `--data`.",
    ],
    causes: [
      "PostgreSQL is down, unreachable or too slow to answer a scrape.",
      "The data folder's disk has failed.",
    ],
    undo: UNDO_AFTER_CATCH_UP,
  },
  DeadairJudgingLate: {
    meaning:
      "Evidence is safely stored and is being judged late, so a page for a silent confirmation would be just as late.",
    checks: [
      "On the Pipeline health dashboard, see whether the lag is falling. After an outage it clears alone.",
      "If commits are failing, read the error in deadair's log.",
      "If CPU is near one core, the node has more traffic than it can judge.",
    ],
    causes: [
      "The disk is full, or PostgreSQL is down or slow.",
      "A backlog is arriving from the Collector's queue.",
      "Too few nodes for the traffic.",
    ],
    undo: UNDO_AFTER_CATCH_UP,
  },
  DeadairNodeDown: {
    meaning:
      "If the node has stopped, the others have taken over its calls. If it is running and only the scrape fails, it still owns them, and their findings do not alert.",
    checks: [
      "Read the scrape error on Prometheus's Targets page.",
      "Restart the node, or take it out of Prometheus's targets if it is gone for good.",
    ],
    causes: [
      "The node crashed, or its machine did.",
      "Its token or allowed hosts differ from the other nodes'.",
    ],
    undo: "Any node's `/findings?accepted=true&review=open` lists the whole cluster's.",
  },
  DeadairRebalancing: {
    meaning:
      "Partitions keep moving between nodes. Judging pauses at each move, so pages may be late.",
    checks: [
      "On the Pipeline health dashboard, look for a node that comes and goes.",
      "Read that node's log, and check its memory.",
    ],
    causes: [
      "A node is restarting in a loop, or an autoscaler keeps adding and removing nodes.",
      "A node's connection to Kafka keeps dropping.",
      "A rolling deploy of many nodes, which is harmless.",
    ],
    undo: UNDO_AFTER_CATCH_UP,
  },
  DeadairTrafficStopped: {
    meaning:
      "Either callers cannot reach the agent, or they can and its spans are not reaching deadair.",
    checks: [
      "Call the agent. If it does not answer, this is an outage of the agent or its telephony.",
      "If it answers, look for export errors in its log and the Collector's.",
      "Check `/setup` for a new agent name.",
    ],
    causes: [
      "The agent, its telephony or the Collector is down.",
      "A deploy turned tracing off, or changed the service name.",
      "A public holiday, or an agent that was retired.",
    ],
    undo: UNDO_UNSEEN,
  },
  DeadairNoConfirmationSource: {
    meaning:
      "Spans do not say which message is a confirmation, and no other source is reporting for this agent. A caller could say yes to silence without anyone being paged.",
    checks: [
      "Check `/setup` to see which sources were seen, and when.",
      "Check that the hook from `deadair init` is in the deployed agent, or that its events or logs are being sent.",
      "If the agent never asks for confirmation, run `deadair init` again with `--without-confirmations` and its name.",
    ],
    causes: [
      "No source was ever set up, or a deploy left the hook out.",
      "The question's wording changed, and `--question` no longer matches.",
      "No call used a tool in that time. The hook reports only when a tool returns.",
    ],
    undo: UNDO_UNSEEN,
  },
  DeadairSourceUnbound: {
    meaning:
      "A source is reporting confirmations, and deadair can place none of them in a call. It looks connected, yet a caller could say yes to silence without anyone being paged.",
    checks: [
      "Open `/setup` for the latest unbound conversation, and look for a call with that id.",
      "If there is one, compare its times with the source's. For logs that are off by whole hours, set `--log-zone` to the agent's time zone.",
      "If there is none, check that the agent's spans are arriving, and that nothing samples them.",
    ],
    causes: [
      "Rasa's logs are in local time, and `--log-zone` names another zone.",
      "A log shipper cuts off the prefix, which holds a line's only time.",
      "The source's clock is wrong, or its conversation ids differ from the spans'.",
      "The source reports text conversations, or an agent that sends no spans.",
    ],
    undo: "Save the source's records and the traces for that period, and run `deadair audit` on them, with the right `--log-zone`. Without traces, treat each confirmed tool call in that period as unverified.",
  },
  DeadairAcceptedUnbound: {
    meaning:
      "A caller said yes and a tool may have run, but the yes fits no call or question. deadair cannot say whether the question made a sound.",
    checks: [
      "If `DeadairSourceUnbound` or `DeadairCollectorDropping` is firing too, deal with that first.",
      "`/setup` lists each unbound reply, with its conversation, tool and reason.",
      "The alert clears an hour after the last such yes, or when late spans bind it.",
    ],
    causes: [
      "The call's spans were lost or sampled away, or are still in a queue.",
      "The yes has no time, or the wrong one.",
      "It was typed in a text conversation, which has no voice spans.",
    ],
    undo: "For each yes, check the call's recording for the question. If it was silent or there is no recording, look up the conversation id in the system that the tool writes to, then reverse the action or ask the customer again.",
  },
  DeadairCallsLosingRoots: {
    meaning:
      "A call's root span is exported when it ends, and never after a crash. Calls may be dropping in mid-conversation.",
    checks: [
      "Look for restarts and out-of-memory kills of the agent.",
      "Check `/setup` for other gaps. Missing turns as well point to lost spans rather than crashes.",
    ],
    causes: [
      "The agent is crashing, or deploys stop it without letting calls end.",
      "Sampling ahead of deadair, or an exporter that drops batches.",
    ],
    undo: "`/setup` counts the calls that ended with a confirmation still pending, and names the latest. Its reply may have been lost: check in the tracker whether the tool ran.",
  },
  DeadairEvidenceUnverified: {
    meaning:
      "deadair lacks the evidence to say whether the agent's speech was sent. A silent message could be among these.",
    checks: [
      "Check `/setup` for missing attributes, unknown span names and turns without speech.",
      "Compare the start with upgrades of the agent's framework and changes to the Collector.",
    ],
    causes: [
      "A filter or sampler drops speech spans or their attributes.",
      "The exporter's queue is overflowing.",
      "A new release of the agent's framework changed its spans.",
    ],
    undo: "`/findings?delivery=unverified` lists the confirmations affected. Check those whose reply is `confirmed`.",
  },
  DeadairCollectorDropping: {
    meaning:
      "The Collector is throwing away spans or log lines that were meant for deadair, so those calls are judged in part or not at all. Callers, the agent and the Collector's other pipelines are not affected.",
    checks: [
      "Read the Collector's log. `sending queue is full` means that deadair has been away too long, and `Dropping data` gives deadair's refusal.",
      "Check that deadair is running, and that the Collector can reach `OTELCOL_DEADAIR_URL`.",
      "Check the free space under `OTELCOL_QUEUE_DIR`.",
    ],
    causes: [
      "deadair was down or too slow until the queue filled.",
      "The queue's disk is full.",
      "`DEADAIR_INGEST_TOKEN` is not deadair's `--ingest-token`.",
    ],
    undo: `What is still in the queue is judged when deadair is back. The rest is gone. ${UNDO_UNSEEN}`,
  },
  DeadairEvidenceRefused: {
    meaning: "Some evidence is not being taken in, so some calls are judged in part or not at all.",
    checks: [
      "Read the sender's log: each refusal gives its reason.",
      "Check `/readyz`, and the free space under `--data`.",
    ],
    causes: [
      "A sender has the wrong `--ingest-token`, or its batches are over the size limit.",
      "The disk is full, Kafka is down, or deadair is overloaded. Senders are told to retry these.",
      "A sender writes events or logs in a shape that deadair cannot read.",
    ],
    undo: `The Collector sends again whatever was refused as retryable. The rest is gone. ${UNDO_UNSEEN}`,
  },
  DeadairEvidenceDropped: {
    meaning:
      "Evidence was acknowledged and then not judged, so some calls have incomplete verdicts.",
    checks: [
      "On the Pipeline health dashboard, see whether it was over a limit or unreadable.",
      "Read deadair's log, which gives the offset of each unreadable record.",
    ],
    causes: [
      "A call that never ends, or a sender that puts many calls in one trace.",
      "Something other than deadair writes to its Kafka topic.",
      "A newer node wrote records that an older one cannot read.",
    ],
    undo: UNDO_UNSEEN,
  },
  DeadairCallsSetAside: {
    meaning:
      "deadair could not read or judge some calls, and went on with the rest. Their evidence is kept, but a silent confirmation in one of them cannot page.",
    checks: [
      "Find `set a call aside` in deadair's log. Each such line names the conversation, the trace and the error.",
      "Upgrade deadair, or report the error.",
      "Stop the server, which is not needed with PostgreSQL, and run `deadair rejudge --set-aside --data DIR`.",
      "A call whose bytes are damaged needs a backup. Without one, it stays set aside until retention removes it.",
    ],
    causes: [
      "`judge_error`: a fault in deadair made the judge throw on this call's evidence.",
      "`unreadable`: a stored revision of the call cannot be decoded, as after damage to the disk.",
    ],
    undo: "Once the calls are judged again, check `/findings?accepted=true&review=open`. Until then, treat each confirmed tool call in the logged conversations as unverified.",
  },
  DeadairEventBrokerDown: {
    meaning:
      "Tracker events are not arriving. Spans still are, but for an agent with no other source, deadair cannot tell which messages are confirmations.",
    checks: [
      "Read the connection error in deadair's log.",
      "Check that the broker is up, and that the topic exists.",
    ],
    causes: ["The broker is down or unreachable.", "A password or certificate changed."],
    undo: UNDO_AFTER_CATCH_UP,
  },
  DeadairOutboxFailing: {
    meaning:
      "Findings are not reaching the webhook, or verdict spans their back end. People who watch only those will miss findings.",
    checks: [
      "Read the status or error in deadair's log.",
      "Check the address given to `--webhook` or `--export-verdicts`.",
    ],
    causes: [
      "The receiver is down.",
      "The webhook was revoked, or refuses the message.",
      "One post kept failing, and was set aside so that the others could go.",
    ],
    undo: "Every finding is still in `/findings?review=open`. Waiting messages are sent when the receiver is back; dropped ones are not. A post that was set aside is tried again for a day, and the log names its finding.",
  },
} satisfies Record<string, Runbook>;
