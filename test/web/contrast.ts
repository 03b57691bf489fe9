/** Runs in the page. `faint` lists the text whose contrast is below WCAG's 4.5 to 1. */
export function measureContrast() {
  const luminance = (colour: string) => {
    const [red = 0, green = 0, blue = 0] = (colour.match(/[\d.]+/g) ?? [])
      .map((channel) => Number(channel) / 255)
      .map((share) => (share <= 0.04045 ? share / 12.92 : ((share + 0.055) / 1.055) ** 2.4));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  };
  const behind = (element: Element): number => {
    const { backgroundColor } = getComputedStyle(element);
    const isOpaque = backgroundColor.startsWith("rgb(");
    if (isOpaque) return luminance(backgroundColor);
    // Behind a page with no background of its own is white paper.
    return element.parentElement ? behind(element.parentElement) : 1;
  };
  const faint = [...document.body.querySelectorAll("*")]
    .filter((element) => element.checkVisibility())
    .filter(({ childNodes }) => [...childNodes].some((node) => node.nodeValue?.trim()))
    .filter((element) => {
      const pair = [luminance(getComputedStyle(element).color), behind(element)];
      return (Math.max(...pair) + 0.05) / (Math.min(...pair) + 0.05) < 4.5;
    });
  return { faint: faint.map(({ outerHTML }) => outerHTML), pageLuminance: behind(document.body) };
}
