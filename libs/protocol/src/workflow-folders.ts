import { createHash } from 'node:crypto';
import { mkdir, readFile, readdir, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { DomainError } from './errors/domain-error.js';
import { ignoring } from './errors/system-errors.js';

// A server reads its own folder of definitions and a runner a project's, and both must read them alike.

const MAX_ENTRIES = 20_000;
const MAX_DEPTH = 8;
const MAX_BYTES = 16 * 1024 * 1024;
/** File times are coarse, so they stand for the content only once a file has been still for a while. */
const SETTLED_MS = 2000;

interface DefinitionFolder {
  stamp: string;
  /** Paths with their texts. Absent if the stamp is the one that was known. */
  files?: [string, string][];
}

/** Where a path under the root may be read, or `undefined` to pass it over. The root itself is ''. */
type Locate = (path: string) => Promise<string | undefined> | string;

export function isDefinitionFile(path: string): boolean {
  return /\.(ya?ml|md)$/.test(path) && !path.split('/').some(isPassedOver);
}

function isPassedOver(name: string): boolean {
  return name.startsWith('.') || name === 'node_modules';
}

/** The YAML and Markdown under a root. One that does not exist is empty. */
export async function readDefinitionFolder(locate: Locate, known?: string): Promise<DefinitionFolder> {
  const found: { path: string; real: string; size: number; ctimeMs: number; ino: number }[] = [];
  let entries = 0;
  const visit = async (path: string, above: number[]): Promise<void> => {
    if (++entries > MAX_ENTRIES) throw tooLarge(`${MAX_ENTRIES} files`);
    const real = await locate(path);
    const stats = real === undefined ? undefined : await stat(real).catch(ignoring('ENOENT', 'ENOTDIR', 'ELOOP'));
    if (real === undefined || !stats) return;
    const { size, ctimeMs, ino } = stats;
    if (stats.isFile() && isDefinitionFile(path)) found.push({ path, real, size, ctimeMs, ino });
    if (!stats.isDirectory() || above.length > MAX_DEPTH || above.includes(ino)) return;
    const names = (await readdir(real)).filter((name) => !isPassedOver(name));
    await Promise.all(names.map((name) => visit(join(path, name), [...above, ino])));
  };
  await visit('', []);
  if (found.reduce((sum, { size }) => sum + size, 0) > MAX_BYTES) throw tooLarge(`${MAX_BYTES / 1024 / 1024} MB`);

  found.sort((a, b) => (a.path < b.path ? -1 : 1));
  const hash = createHash('sha256').update(JSON.stringify(found));
  for (const { real, ctimeMs } of found) if (Date.now() - ctimeMs < SETTLED_MS) hash.update(await readFile(real));
  const stamp = hash.digest('base64url');
  if (stamp === known) return { stamp };
  const files: [string, string][] = [];
  for (const { path, real } of found) files.push([path.normalize(), decodeDefinition(await readFile(real))]);
  return { stamp, files };
}

/** As its BOM says, else UTF-8, with `\n` at each line's end. */
export function decodeDefinition(bytes: Buffer): string {
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)] ?? 'utf-8';
  return new TextDecoder(encoding).decode(bytes).replace(/\r\n?/g, '\n');
}

/** Definitions find earlier runs by the `session.json` in each planning folder. One that is there is left alone. */
export async function writePlanningFolder(folder: string, marker: string): Promise<void> {
  await mkdir(folder, { recursive: true });
  await writeFile(join(folder, 'session.json'), marker, { flag: 'wx' }).catch(ignoring('EEXIST'));
}

function tooLarge(limit: string): DomainError {
  return new DomainError(
    'too_large',
    `The folder of workflows holds more than ${limit}.`,
    'Keep only definitions in it.',
  );
}
