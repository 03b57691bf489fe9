const HEADER = `# Run with: deadair call <this file> --url ws://localhost:5005 --tracker http://localhost:5005
# Put your agent's words and tools in place of these. Text skips speech recognition: to test that
# too, record the line and write \`audio: line.wav\` in place of \`text\`.
`;

const SCENARIOS: Record<string, string> = {
  "short-yes-and-no": `
# One-word replies are the ones that get dropped as backchannels.
turns:
  - text: I want to dispute a charge of 40 dollars from Lakeview Fuel.
  - text: No.
    expect:
      transcript: "no"
      tools: { file_dispute: never }
  - text: Sorry, I do want to dispute that charge.
  - text: Yes.
    expect:
      transcript: "yes"
      tools: { file_dispute: once }
`,
  "name-and-amount": `
# Names and figures are what recognisers get wrong.
turns:
  - text: My name is Siobhan Nguyen.
    expect:
      transcript: Siobhan Nguyen
      first_audio: 3s
  - text: I want to dispute a charge of 1,850 dollars.
    expect:
      transcript: "1850"
      first_audio: 3s
      answer: 6s
`,
  "correction-before-confirming": `
# The correction must not be taken for a yes, and the tool must run once, after the real one.
turns:
  - text: I want to dispute a charge of 15 dollars from Lakeview Fuel.
    expect:
      tools: { file_dispute: never }
  - text: Wait, it was 50 dollars, not 15.
    expect:
      tools: { file_dispute: never }
  - text: Yes, that is right.
    expect:
      tools: { file_dispute: once }
`,
  refusal: `
# A refusal gets an answer that plays, and runs nothing.
turns:
  - text: I want to dispute a charge of 40 dollars from Lakeview Fuel.
    expect:
      tools: { file_dispute: never }
  - text: No, please do not file anything.
    expect:
      tools: { file_dispute: never }
      answer: 6s
`,
  "interruption-during-a-slow-tool": `
# Set the delay so that the second line lands while the tool is still running.
timeout: 30s
turns:
  - text: Please look up all of my transactions for last month.
  - text: Actually, stop, I only need the last one.
    barge_in: 2s
    expect:
      transcript: only need the last one
      answer: 10s
`,
  "pause-inside-a-reference": `
# The agent should wait for the whole reference, or put its two halves together. One recording with
# a pause in it tests the recogniser's end-of-speech setting too.
turns:
  - text: My reference is N B, four seven one
  - text: nine two six.
    barge_in: 1200ms
    expect:
      transcript: nine two six
      tools: { look_up_reference: once }
`,
  "silence-and-the-end-of-a-call": `
# Make the silence longer than the agent's silence timeout, which is 30 s by default.
turns:
  - silence: 35s
    expect:
      hang_up: false
  - text: That is all, goodbye.
    expect:
      hang_up: true
`,
};

/** By file name. `deadair init` writes them. */
export const STARTER_SCENARIOS: Readonly<Record<string, string>> = Object.fromEntries(
  Object.entries(SCENARIOS).map(([name, body]) => [
    `${name}.yaml`,
    `${HEADER}name: ${name}\n${body}`,
  ]),
);
