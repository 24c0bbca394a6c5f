import type { SearchHit } from '@farhand/protocol';
import { maskedLines } from '../masking/masked-lines.js';
import type { Masks } from '../masking/masks.js';
import { PRIVATE_KEY, mayBeOfKey } from '../masking/private-keys.js';
import { MASK } from '../masking/sighting.js';
import type { Project } from '../projects/project.js';
import { smallFileText } from '../reading/small-file.js';

/** A line of a private key cannot be told from any other base64, so its file is read to find out. */
export async function maskKeyLines(hits: SearchHit[], project: Project, masks: Masks): Promise<void> {
  const linesOf = ({ match, rest, context = [] }: SearchHit): typeof context => [
    ...(match ? [match] : []),
    ...(rest?.lines ?? []),
    ...context,
  ];
  const doubtful = hits.filter((hit) => linesOf(hit).some(({ text }) => mayBeOfKey(text)));
  for (const path of new Set(doubtful.map((hit) => hit.path))) {
    const text = (await smallFileText(project, path)) ?? '';
    if (!text.includes('PRIVATE KEY')) continue;
    const secretsByLine = new Map(maskedLines(text, masks).map(({ number, secrets }) => [number, secrets]));
    for (const line of hits.filter((hit) => hit.path === path).flatMap(linesOf)) {
      const parts = secretsByLine.get(line.line)?.filter(({ kind }) => kind === PRIVATE_KEY) ?? [];
      line.text = line.text.replace(/[A-Za-z\d+/=]{4,}/g, (run) =>
        parts.some(({ value }) => run.includes(value) || (run.length > 12 && value.includes(run.slice(1))))
          ? MASK
          : run,
      );
    }
  }
}
