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
const NODE_PROGRAM = /node_modules\/(\.bin\/[^/]+|[^/]+\.[cm]?js)$/;
const VENDOR_MARK = /vendor\/modules\.txt$/;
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
  const latest = (files: RegExp): number =>
    installed.reduce((most, { path, at }) => (files.test(path) ? Math.max(most, at) : most), 0);
  const [pythonMark, vendorMark, lastUnpacked] = [latest(PYTHON_MARK), latest(VENDOR_MARK), latest(/\/package\.json$/)];
  const times = new Map<RawPath, number>();
  const time = (path: RawPath): number => times.get(path) ?? times.set(path, timeOf(path)).get(path) ?? 0;

  const isAlteredInNode = ({ path, at }: Touched): boolean => {
    const top = path.slice(0, path.indexOf('node_modules/'));
    const mark = Math.max(...[top, ''].flatMap((dir) => NODE_MARKS.map((file) => time(`${dir}node_modules/${file}`))));
    const isLate = (unpackedAt: number): boolean => at > (mark > 0 ? mark + MARK_SLACK_MS : unpackedAt + UNPACKING_MS);
    if (NODE_PROGRAM.test(path)) return isLate(lastUnpacked);
    const [folder, name = ''] = NODE_PACKAGE.exec(path) ?? [];
    const isPatched = patches.some((patch) => patch.startsWith(name.replace('/', '+')));
    if (folder === undefined || /^@[^/]*$/.test(name) || GENERATED.test(path) || isPatched) return false;
    const unpackedAt = time(`${folder}/package.json`);
    // pnpm links files that are older than the install, so there only the mark can tell.
    return (unpackedAt < since && !path.includes('/.pnpm/')) || isLate(unpackedAt);
  };

  const isAltered = (file: Touched): boolean => {
    const { path, at } = file;
    if (path.includes('node_modules/')) return isAlteredInNode(file);
    if (/site-packages\/./.test(path))
      return at > pythonMark + MARK_SLACK_MS && !/site-packages\/_(virtualenv|distutils_hack)/.test(path);
    const [, environment] = /^(.*)\/bin\/[^/]+$/.exec(path) ?? [];
    const madeAt = environment === undefined ? 0 : time(`${environment}/pyvenv.cfg`);
    if (madeAt > 0) return madeAt < since && at > pythonMark + MARK_SLACK_MS;
    return /(^|\/)vendor\/.*\.go$/.test(path) && at > vendorMark + UNPACKING_MS;
  };
  return installed.filter(isAltered).map(({ path }) => path);
}
