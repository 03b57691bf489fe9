/** Voice frameworks whose spans can be recognised, and cannot be judged. */
const BY_SCOPE = new Map([
  ["pipecat", "Pipecat"],
  ["pipecat.turn", "Pipecat"],
]);

/** What to tell the sender of a scope's spans; null if the scope is not such a framework's. */
export function unknownFrameworkNotice(scope: string): string | null {
  const framework = BY_SCOPE.get(scope);
  if (framework === undefined) return null;
  return `${framework}'s spans were ignored: deadair does not know that voice framework. It reads Rasa and LiveKit Agents.`;
}
