import type { RawPath } from '../../git/raw-path.js';
import type { Touched } from './ignored-files.js';

const NODE_PACKAGE = /^.*node_modules\/((?:@[^/]+\/)?[^/.][^/]*)(?=\/)/;
/** An installer writes one of these when all else is in place. */
const NODE_MARKS = [
  '.package-lock.json',
  '.modules.yaml',
  '.pnpm-workspace-state-v1.json',
  '.pnpm-workspace-state.json',
  '.yarn-integrity',
  '.yarn-state.yml',
];
const PYTHON_MARK = /\.dist-info\/(RECORD|INSTALLER)$/;
/** Tools of the project's own write into these after an install. */
const GENERATED = /node_modules\/(@prisma\/client|@types\/\.)/;
const MARK_SLACK_MS = 50;
/** Without a mark, so long may pass between two files of one package. */
const UNPACKING_MS = 10_000;

/**
 * The files and folders of installed packages that were changed in a period, and not by an install. `timeOf` gives a file's last
 * change, or 0. `patches` are the names of the project's own patches to packages.
 */
export function findAltered(
  installed: Touched[],
  since: number,
  timeOf: (path: RawPath) => number,
  patches: string[],
): RawPath[] {
  const pythonMark = installed.reduce(
    (latest, { path, at }) => (PYTHON_MARK.test(path) ? Math.max(latest, at) : latest),
    0,
  );
  const times = new Map<RawPath, number>();
  const time = (path: RawPath): number => times.get(path) ?? (times.set(path, timeOf(path)), times.get(path) ?? 0);
  const isEdited = ({ path, at }: Touched): boolean => {
    if (/site-packages\/./.test(path))
      return at > pythonMark + MARK_SLACK_MS && !/site-packages\/_(virtualenv|distutils_hack)/.test(path);
    const [folder, name = ''] = NODE_PACKAGE.exec(path) ?? [];
    if (
      folder === undefined ||
      /^@[^/]*$|node_modules$/.test(name) ||
      /node_modules(\/\.bin(\/.*)?)?$/.test(path) ||
      GENERATED.test(path) ||
      patches.some((patch) => patch.startsWith(name.replace('/', '+')))
    )
      return false;
    const top = path.slice(0, path.indexOf('node_modules/'));
    const mark = Math.max(...[top, ''].flatMap((dir) => NODE_MARKS.map((file) => time(`${dir}node_modules/${file}`))));
    const unpackedAt = time(`${folder}/package.json`);
    // pnpm links files that are older than the install, so there only the mark can tell.
    if (unpackedAt < since && !path.includes('/.pnpm/')) return true;
    return at > (mark > 0 ? mark + MARK_SLACK_MS : unpackedAt + UNPACKING_MS);
  };
  return installed.filter(isEdited).map(({ path }) => path);
}
