import type { ParserPlugin } from '@babel/parser';
import { type Fault, faultAt } from './fault.js';
import { dialectsOf } from './script-tokens.js';
import { scriptFault } from './script.js';

const PROPOSALS: ParserPlugin[] = [
  'decoratorAutoAccessors',
  'deferredImportEvaluation',
  'deprecatedImportAssert',
  'doExpressions',
  'exportDefaultFrom',
  'functionBind',
  'sourcePhaseImports',
  'throwExpressions',
  'v8intrinsic',
];

/** Sucrase does not miss the comma between two names here. */
const NAMES_WITHOUT_COMMA =
  /^(?:import|export)\s+(?:type\s+|[\w$]+,\s*)?\{[\w$\s,]*?(?<![\w$])(?!(?:as|type|typeof)\s)[\w$]+\s+(?!as\s)(?=[\w$])/m;

/** The checks ask the project's TypeScript for a second opinion. An edit runs none of a project's code, so it asks Babel. */
export async function confirmedScriptFault(text: string, path: string): Promise<Fault | undefined> {
  const fault = await scriptFault(text, path, () => babelAccepts(text, path));
  const names = fault ? null : NAMES_WITHOUT_COMMA.exec(text);
  if (!names || (await babelAccepts(text, path))) return fault;
  return faultAt(text, names.index + names[0].length, 'Unexpected token, expected ","');
}

/** Whether Babel finds the grammar sound, in any dialect that a file of this name may have. */
async function babelAccepts(text: string, path: string): Promise<boolean> {
  const { parse } = (await import('@babel/parser')).default;
  const attempts = dialectsOf(path).flatMap(({ jsx, types }) =>
    (['decorators-legacy', 'decorators'] as const).map((decorators): ParserPlugin[] => [
      ...PROPOSALS,
      decorators,
      ...(jsx ? ['jsx' as const] : []),
      ...(types ? [types] : []),
    ]),
  );
  return attempts.some((plugins) => {
    try {
      const { errors } = parse(text, { sourceType: 'unambiguous', errorRecovery: true, plugins });
      // What it recovers from is mostly no matter of grammar, such as a rule of strict mode.
      return !errors?.some(({ reasonCode }) => /^(Missing|Unterminated|UnexpectedToken$)/.test(reasonCode));
    } catch (error) {
      if (error instanceof SyntaxError) return false;
      throw error;
    }
  });
}
