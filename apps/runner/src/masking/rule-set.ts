// Secretlint's recommended rules, called directly. Its engine is asynchronous, keeps a profile of every run in memory,
// and obeys `secretlint-disable` comments, which anyone who can write a file could use to hide a secret.
import { rules } from '@secretlint/secretlint-rule-preset-recommend';
import type { SecretLintRuleContext, SecretLintSourceCode } from '@secretlint/types';

const ID_PREFIX = '@secretlint/secretlint-rule-';
const OPTIONS = { enableIDScanRule: true };

export const RULE_NAMES = rules.map(({ meta }) => meta.id.slice(ID_PREFIX.length));

/** Whether a rule sees a credential that begins where the text does. */
export type Rule = (text: string) => boolean;

export function rule(name: string): Rule {
  const creator = rules[RULE_NAMES.indexOf(name)];
  if (!creator) throw new Error(`Secretlint has no rule "${name}".`);
  const starts: number[] = [];
  const context = {
    createTranslator: () => () => undefined,
    report: ({ range: [start] }: { range: [number, number] }) => starts.push(start),
  };
  const handlers = creator.create(context as unknown as SecretLintRuleContext, OPTIONS);
  return (content) => {
    starts.length = 0;
    // Only the rule for files of Google's, which is not used, returns a promise.
    void handlers.file?.({ content } as SecretLintSourceCode);
    return starts.includes(0);
  };
}
