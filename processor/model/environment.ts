export interface InEnvironment {
  /** The agent's `deployment.environment.name`, such as staging. Absent if it names none. */
  readonly environment?: string;
}

/** The item, with its source's environment. With none it is unchanged, and costs no more to store. */
export function inEnvironmentOf<Item extends object>(
  source: InEnvironment | undefined,
  item: Item,
): Item & InEnvironment {
  return source?.environment ? { ...item, environment: source.environment } : item;
}
