/** How many bytes the full length of a bar or a chart stands for. */

const WORTH_DRAWING = 0.25;

/** A limit that is far away would squash everything else, so it is then only named. */
export function scaleFor(used: number[], limits: (number | null)[]): number {
  const most = Math.max(1, ...used);
  return Math.max(
    most,
    ...limits.map(limit => (limit && most >= WORTH_DRAWING * limit ? limit : 0))
  );
}
