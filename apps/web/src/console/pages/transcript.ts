import type { JobOutput } from '@farhand/view-models';

/** Of a long log the page keeps only the end. */
const KEPT_CHARACTERS = 1_000_000;
const GAP = '… some output is left out here; the download has it all …\n';

export interface Piece {
  id: number;
  stream: 'stdout' | 'stderr' | 'quiet';
  text: string;
}

/** Adds output to what is shown. A line that is not finished takes in its continuation, however much later that comes. */
export function appended(shown: Piece[], { skipped, pieces }: Pick<JobOutput, 'skipped' | 'pieces'>): Piece[] {
  const all = [...shown];
  let id = (shown.at(-1)?.id ?? 0) + 1;
  if (skipped) all.push({ id: id++, stream: 'quiet', text: GAP });
  for (const { stream, text } of pieces) {
    const last = all.at(-1);
    if (last?.stream === stream && !last.text.endsWith('\n'))
      all[all.length - 1] = { ...last, text: redrawn(last.text + text) };
    else all.push({ id: id++, stream, text: redrawn(text) });
  }
  let left = KEPT_CHARACTERS;
  return all.slice(all.findLastIndex(({ text }) => (left -= text.length) < 0) + 1);
}

/** As a terminal is left showing it. A final carriage return stays, since what follows will replace that line. */
function redrawn(text: string): string {
  const lines = text
    .split('\n')
    .map((line) => (line.includes('\r') ? (line.split('\r').findLast((draw) => draw.trim()) ?? '') : line));
  return lines.join('\n') + (text.endsWith('\r') ? '\r' : '');
}
