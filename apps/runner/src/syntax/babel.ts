import type { ParserPlugin } from '@babel/parser';
import { dialectsOf } from './script-tokens.js';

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

/** Whether Babel finds the grammar sound, in any dialect that a file of this name may have. */
export async function babelAccepts(text: string, path: string): Promise<boolean> {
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
