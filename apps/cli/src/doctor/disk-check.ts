import { plural, sizeInWords } from '@farhand/protocol';
import { existsSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { type Measure, entriesOf, measure } from '../../../runner/src/files/measure.js';
import { measureRunner } from '../../../runner/src/storage/usage.js';
import { stateHome } from '../locations.js';
import { type Finding, ok, skip, warn } from './report.js';

const LISTED = 5;
const LITTLE_ROOM_BYTES = 512 * 1024 * 1024;
const OTHERS_PATIENCE_MS = 5000;

/** It reads this machine's folders, and needs neither the runner nor the server. */
export async function checkDisk(places: { dataDir: string; worktreesDir: string }): Promise<Finding> {
  const { dataDir } = places;
  const others = await otherFolders(dataDir);
  if (!existsSync(dataDir)) return { ...skip('This runner has no data folder here yet.'), facts: { others } };
  const { bytes, free_bytes, is_partial, parts, projects, warnings, deleted } = await measureRunner(places);
  const detail = `The runner uses ${is_partial ? 'more than ' : ''}${sizeInWords(bytes)} in ${dataDir}, and ${sizeInWords(free_bytes)} is free.`;
  const facts = {
    ...Object.fromEntries(parts.map(({ name, bytes }) => [name.replace(/:.*/, ''), sizeInWords(bytes)])),
    projects: listed(
      projects.map(({ name, bytes }) => `${name} ${sizeInWords(bytes)}`),
      ', ',
    ),
    others,
    deleted: listed(deleted, ' '),
  };
  const next = listed([...(free_bytes < LITTLE_ROOM_BYTES ? ['Free some room on that disk.'] : []), ...warnings], ' ');
  return { ...(next === undefined ? ok(detail) : warn(detail, next)), facts };
}

/** Each folder that was ever shared or connected has a data folder, which only its own runner sweeps. */
async function otherFolders(dataDir: string): Promise<string | undefined> {
  const deadline = performance.now() + OTHERS_PATIENCE_MS;
  const found: (Measure & { name: string })[] = [];
  for (const path of entriesOf(stateHome()).filter((home) => home !== dirname(dataDir)))
    found.push({ name: basename(path), ...(await measure(path, deadline)) });
  const sizes = found
    .sort((a, b) => b.bytes - a.bytes)
    .map(({ name, bytes, isPartial }) => `${name} ${isPartial ? 'over ' : ''}${sizeInWords(bytes)}`);
  return sizes.length > 0 ? `${plural(sizes.length, 'folder')} in ${stateHome()}: ${listed(sizes, ', ')}` : undefined;
}

function listed(items: string[], separator: string): string | undefined {
  const more = items.length > LISTED ? [`(${items.length - LISTED} more)`] : [];
  return items.length > 0 ? [...items.slice(0, LISTED), ...more].join(separator) : undefined;
}
