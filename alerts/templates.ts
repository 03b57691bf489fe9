import { OVERFLOW } from "../metrics/labels.js";

// Pieces of the Go templates in an alert's annotations. A name is only ever data to them.

export const label = (name: string): string => `{{ .Labels.${name} }}`;
export const AGENT_NAME = label("agent");
/** The agent, and its environment if it names one. */
export const AGENT = `${AGENT_NAME}{{ with .Labels.environment }} in {{ . }}{{ end }}`;
export const COUNT = '{{ printf "%.0f" .Value }}';
export const SHARE = "{{ humanizePercentage .Value }}";

/** A matcher's value in `eachResult` that stands for the alert's own value of that label. */
export const OWN = "OWN";

/** Repeats `text` for each series of a query. Only Prometheus can run it. */
export function eachResult(promql: string, text: string, sortBy?: string): string {
  const names: string[] = [];
  const format = promql.replace(new RegExp(`(\\w+)="${OWN}"`, "g"), (_matcher, name: string) => {
    if (!names.includes(name)) names.push(name);
    return `${name}=%[${names.indexOf(name) + 1}]q`;
  });
  const values = names.map((name) => ` .Labels.${name}`).join("");
  const sorted = sortBy ? ` | sortByLabel "${sortBy}"` : "";
  return `{{ range printf \`${format}\`${values} | query${sorted} }}${text}{{ end }}`;
}

/** A label as a filter of the web view. The label for too many names filters nothing. */
export function filterBy(name: string): string {
  return `{{ if ne .Labels.${name} "${OVERFLOW}" }}{{ urlquery .Labels.${name} }}{{ end }}`;
}

/** Where there is none it adds nothing, not even an empty parameter. */
export function environmentParameter(name: string): string {
  const isNamed = `and .Labels.environment (ne .Labels.environment "${OVERFLOW}")`;
  return `{{ if ${isNamed} }}&${name}={{ urlquery .Labels.environment }}{{ end }}`;
}

/** The web view also calls an agent with no name `unknown`. */
export function agentPage(path: string, query: string): string {
  return `${path}?agent=${filterBy("agent")}${environmentParameter("environment")}&${query}`;
}

/** The list of an agent's calls that had one kind of trouble. */
export function affectedCalls(query: string): string {
  return agentPage("/affected-calls", query);
}
