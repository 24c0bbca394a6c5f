import { type CheckId, isAction, sha256Url } from '@farhand/protocol';
import type { Step } from '../driver/plan.js';
import { isCode } from '../../files/file-kinds.js';
import type { Need } from '../needs.js';
import { isNamedAsTest } from '../../files/test-paths.js';
import type { Scope } from './scope.js';

const MAX_PARSED = 2000;
const MAX_MEASURED = 200;

/** The changed files to which a check that runs tests pays special attention. A fixture may be broken on purpose. */
export function focusOf({ changes }: Scope, need: Need | undefined): Required<Pick<Step, 'measure' | 'parse'>> {
  const own = new Set(need && runsTests(need.check) ? need.paths : []);
  const files = changes.filter(({ path, after }) => after !== undefined && own.has(path));
  const code = files.filter(({ role }) => role === 'code' || role === 'mixed');
  const tests = files.filter(
    ({ role, path }) => role === 'test' && isNamedAsTest(path) && !/fixtures?_*\/|testdata\//.test(path),
  );
  return {
    measure: code.flatMap(({ path }) => (isCode(path) ? path : [])).slice(0, MAX_MEASURED),
    parse: [...code, ...tests].map(({ path }) => path).slice(0, MAX_PARSED),
  };
}

/** A declared check under a name of its own may do anything. */
export function runsTests({ action }: CheckId): boolean {
  return action === 'test' || !isAction(action);
}

export function digestOf(content: unknown): string {
  return sha256Url(JSON.stringify(content), 22);
}
