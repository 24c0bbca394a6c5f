import { access } from 'node:fs/promises';
import { join, posix } from 'node:path';
import type { Build } from '../driver/plan.js';
import { SCRIPT_FILE } from '../../syntax/script-tokens.js';
import { isTestPath } from '../../files/test-paths.js';
import type { Place, StepRequest } from './adapter.js';
import { scriptRun } from './node-manager.js';
import { manifestOf } from './node-manifest.js';
import { reachedBy } from './reached-by.js';

const OUTPUT_FOLDERS = ['build', 'dist', 'lib', 'out', 'output', '.output', 'es', 'esm', 'cjs', 'compiled', 'built'];
/** In a snapshot each read costs a process, and tests that load built code all tend to do so. */
const READ_TEST_FILES = 100;
const IMPORTED = /(?<=\b(?:from|import|require)\s*\(?\s*["'`])[^"'`\n]+/g;

type Request = Pick<StepRequest, 'source' | 'dir' | 'root' | 'siblings'>;

/** The `build` scripts whose output the package's tests load, and which its test script does not run itself. */
export async function buildsFor(step: Request): Promise<Build[]> {
  const needed: Place[] = [];
  for (const sibling of step.siblings) {
    if ((await hasBuild(sibling)) && (await isAnyBuilt(sibling, step.root, await entryPoints(sibling))))
      needed.push(sibling);
  }
  if ((await hasBuild(step)) && (await loadsOwnOutput(step))) needed.push(step);
  return Promise.all(
    needed.map(async (place) => ({
      dir: place.dir,
      cwd: join(step.root, place.dir),
      ...(await scriptRun(place, 'build')),
    })),
  );
}

async function hasBuild(place: Place): Promise<boolean> {
  return typeof (await manifestOf(place)).scripts?.build === 'string';
}

async function loadsOwnOutput(step: Request): Promise<boolean> {
  const { source, dir, root } = step;
  const { name, scripts } = await manifestOf(step);
  const reached = await reachedBy(step, 'npm run test');
  const commands = Object.values(reached).flatMap((text) => text.split(/&&|;/).map((part) => part.trim()));
  const isBuilding = String(scripts?.build)
    .split(/&&|;/)
    .every((part) => commands.includes(part.trim()));
  if (isBuilding) return false;

  const folders: string[] = [];
  for (const folder of OUTPUT_FOLDERS) if (await isAnyBuilt(step, root, [folder])) folders.push(folder);
  const isEntryBuilt = await isAnyBuilt(step, root, await entryPoints(step));
  if (folders.length === 0 && !isEntryBuilt) return false;
  const namesFolder = (text: string): boolean =>
    folders.some((folder) => new RegExp(`(^|[\\s"'\`=/])${folder.replace('.', '\\.')}(/|["'\`]|\\s|$)`).test(text));
  if (commands.some(namesFolder)) return true;

  const isOwnTest = (path: string): boolean => SCRIPT_FILE.test(path) && isTestPath(posix.relative(dir, path));
  for (const path of (await source.pathsUnder(dir)).filter(isOwnTest).slice(0, READ_TEST_FILES)) {
    const text = (await source.text(path)) ?? '';
    // Of a test's texts only paths count: a title may well hold the word "build".
    if (text.match(/["'`](\.{1,2}\/[^"'`\s]*|[\w.]+(\/[^"'`\s]*)?)["'`]|\}\/[^"'`\s]*/g)?.some(namesFolder))
      return true;
    const isItself = (imported: string): boolean =>
      `${imported}/`.startsWith(`${String(name)}/`) ||
      (imported.startsWith('.') && posix.join(path, '..', imported, '/') === posix.join(dir, '/'));
    if (isEntryBuilt && text.match(IMPORTED)?.some(isItself)) return true;
  }
  return false;
}

/** Paths from the package's folder. A pattern stands for the folder that holds its matches. */
async function entryPoints(place: Place): Promise<string[]> {
  const { main, module, exports, bin } = await manifestOf(place);
  const leaves = (value: unknown): string[] =>
    typeof value === 'string'
      ? [value]
      : typeof value === 'object' && value
        ? Object.values(value).flatMap(leaves)
        : [];
  return leaves([main, module, exports, bin]).flatMap((path) =>
    path.includes('*') ? path.replace(/[^/]*\*.*/, '') : [path, `${path}.js`],
  );
}

/** Whether any of these is on disk and not in the source. */
async function isAnyBuilt({ source, dir }: Place, root: string, names: string[]): Promise<boolean> {
  const paths = await source.pathsUnder(dir);
  for (const name of names) {
    const path = posix.join(dir, name).replace(/\/$/, '');
    if (/^\.\.?(\/|$)/.test(path) || paths.some((other) => other === path || other.startsWith(`${path}/`))) continue;
    if (
      await access(join(root, path)).then(
        () => true,
        () => false,
      )
    )
      return true;
  }
  return false;
}
