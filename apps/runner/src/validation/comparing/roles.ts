import { posix } from 'node:path';
import { isCode, looksLikeProse, needsNoCheck } from '../../files/file-kinds.js';
import { ADAPTERS } from '../packages.js';
import { isNamedAsTest, isTestPath } from '../../files/test-paths.js';
import { codeIn, testsIn } from './inline-tests.js';

/** `fixture`: only tests name it, though it may be the product's own data. `mixed`: code whose inner tests changed. */
export type Role = 'test' | 'fixture' | 'mixed' | 'code' | 'prose';

/** The text is absent for a version that does not exist, and empty unless it is code. */
export interface ChangedText {
  path: string;
  before?: string;
  after?: string;
}

/** Looking for more would take long. The rest are taken for fixtures, which costs a run and hides nothing. */
const MAX_SOUGHT = 300;
const MANIFESTS = new Set(Object.values(ADAPTERS).flatMap(({ manifests, shared }) => [...manifests, ...shared]));
const HAS_LOGIC = /=>|\b(function|def|class|lambda|fn|func)\b|\)\s*\{/;
const OFFERS_CODE = /^\s*(export |module\.exports|exports\.|(async )?def |class )/m;
const ASSERTS =
  /['"](node:)?assert(\/strict)?['"]|['"](chai|vitest|@jest\/globals|node:test|testing)['"]|^(import|from) (pytest|unittest)\b/m;
const SURELY_TESTS = /^tests?\/|(^|\/)(__\w+__|testdata)\/|conftest\.py$/;
const SETS_UP_TOOLS =
  /(^|\/)([^/]*\.(config|conf|setup)\.\w+|\.\w+rc\.\w+|(setup|noxfile|gulpfile|Gruntfile)\.\w+)$|(^|\/)(scripts|bench\w*|examples?)\//;
const NAMED_AS_HELPER = /helper|fixture|mock|stub|fake|cases|expected|golden|testing|testutil/i;

/** Says of each changed file which side of a check it is on. `mentions` gives the opening source's code that names each word. */
export async function assignRoles(
  changes: ChangedText[],
  mentions: (words: string[]) => Promise<Map<string, string[]>>,
): Promise<Map<string, Role>> {
  const roles = new Map(changes.map((change) => [change.path, roleByItself(change)]));
  const open = changes.filter(({ path }) => !roles.get(path));
  const sought = open.slice(0, MAX_SOUGHT);
  const doubtful = changes
    .filter((change) => roles.get(change.path) === 'test' && mayBeProduct(change))
    .slice(0, MAX_SOUGHT);
  const found = await mentions([
    ...sought.flatMap(({ path }) => wordsFor(path).all),
    ...doubtful.flatMap(({ path }) => importsOf(path)),
  ]);
  const isProduct = (path: string): boolean => !isTestPath(path) && !SETS_UP_TOOLS.test(path);
  for (const { path } of doubtful) {
    const isImported = (word: string): boolean =>
      (found.get(word) ?? []).some(isProduct) ||
      changes.some((other) => isProduct(other.path) && other.after?.includes(word));
    // `bucket.test.js` beside `bucket.js` shows which of the two is the test.
    const hasOwnTest = changes.some(
      ({ path: other }) => isNamedAsTest(other) && other !== path && wordsOfName(other)[0] === posix.parse(path).name,
    );
    if (hasOwnTest || importsOf(path).some(isImported)) roles.set(path, 'code');
  }
  for (const { path } of sought) {
    const { own, all } = wordsFor(path);
    const { base, name } = posix.parse(path);
    const users = (words: string[]): string[] =>
      words.flatMap((word) => found.get(word) ?? []).filter((user) => user !== path);
    // A module of constants is what `limits.test.js` tests, and no table of its cases.
    const isUnderTest = isCode(path) && users(own).some((user) => wordsOfName(user).includes(name));
    const isForTests =
      !isUnderTest && users(all).some(isTestPath) && users(isCode(path) ? own : [base, `./${name}`]).every(isTestPath);
    roles.set(path, isForTests ? 'fixture' : looksLikeProse(path) && users(own).length === 0 ? 'prose' : 'code');
  }
  return new Map([...roles].map(([path, role]) => [path, role ?? (looksLikeProse(path) ? 'prose' : 'fixture')]));
}

/** Nothing where it depends on who uses the file. */
function roleByItself({ path, before, after }: ChangedText): Role | undefined {
  if (isTestPath(path)) return 'test';
  if (!isCode(path)) {
    if (looksLikeProse(path)) return undefined;
    return MANIFESTS.has(posix.basename(path)) || before === undefined || (needsNoCheck(path) && path.startsWith('.'))
      ? 'code'
      : undefined;
  }
  const [was, is] = [testsIn(path, before ?? ''), testsIn(path, after ?? '')];
  const text = before ?? after ?? '';
  const isOnlyTests =
    /\.([cm]?[jt]sx?|py)$/.test(path) &&
    testsIn(path, text) &&
    !/>>> /.test(text) &&
    !OFFERS_CODE.test(codeIn(path, text));
  if (isOnlyTests) return 'test';
  if (was !== is) return 'mixed';
  const mayBeHelper = !HAS_LOGIC.test(text) || ASSERTS.test(text) || NAMED_AS_HELPER.test(posix.basename(path));
  return before !== undefined && !was && mayBeHelper ? undefined : 'code';
}

/** A folder such as `spec` or `abTest`, or a file such as `load-test.js`, can belong to the product. */
function mayBeProduct({ path, before, after }: ChangedText): boolean {
  const text = before ?? after ?? '';
  return (
    isCode(path) && !SURELY_TESTS.test(path) && OFFERS_CODE.test(text) && !ASSERTS.test(text) && !testsIn(path, text)
  );
}

/** How other code would import the file, or the folder that it is in. */
function importsOf(path: string): string[] {
  const { dir, name } = posix.parse(path);
  const folders = dir.split('/').filter((folder) => isTestPath(`${folder}/file`));
  const whole = (word: string): string[] => [`./${word}`, `@/${word}`, `.${word} import`, `from ${word} import`];
  return folders.length > 0
    ? folders.flatMap((folder) => [`${folder}/${name}`, `${folder}.${name}`, ...whole(folder)])
    : whole(name);
}

function wordsOfName(test: string): string[] {
  return [posix.parse(test).name.replace(/^test[-_]|[._-](test|spec)$/, ''), 'index', 'main', '__init__'];
}

/** What code would call the file. Tests may also read a whole folder. */
function wordsFor(path: string): { own: string[]; all: string[] } {
  const { dir, base, name } = posix.parse(path);
  if (looksLikeProse(path)) return { own: [base], all: [base] };
  const own = [base, name, `./${name}`];
  return { own, all: dir && !isCode(path) && !/(^|\/)(src|lib)$/.test(dir) ? [...own, posix.basename(dir)] : own };
}
