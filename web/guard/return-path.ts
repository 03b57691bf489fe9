/** Where to go after a sign-in: the candidate if it is one of our pages, else the home page. */
export function returnPath(candidate: unknown): string {
  // A browser reads "//host" and "/\host" as another site, and drops tabs and line ends first.
  if (typeof candidate !== "string" || !/^\/(?![/\\])[!-~]*$/.test(candidate)) return "/";
  const [path = ""] = candidate.split(/[?#]/);
  // Dots would climb out of --public-url's path.
  const climbs = path.split(/[/\\]/).some((segment) => /^(\.|%2e){1,2}$/i.test(segment));
  return climbs || /^\/sign-(in|out)\b/i.test(path) ? "/" : candidate;
}

/** The forms that are kept through a sign-in, so that what was typed is not lost. */
export function isReviewPath(path: string): boolean {
  return /^\/(findings|calls\/[^/?#]+)\/reviews(\?|$)/.test(path);
}
