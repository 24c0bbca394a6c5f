import { ACTIONS, CheckName, DomainError, MAX_CHECK_SECS, describeIssues, isAction } from '@farhand/protocol';
import { TomlError, parse } from 'smol-toml';
import { z } from 'zod';
import type { Source } from './source.js';

export const CHECKS_FILE = '.farhand/checks.toml';

const DeclaredCheck = z.strictObject({
  command: z.union([z.string().min(1), z.array(z.string()).min(1)], 'expected a command line or a list of arguments'),
  cwd: z.string().min(1).default('.'),
  junit: z.string().min(1).optional(),
  paths: z.array(z.string()).optional(),
  timeout_secs: z.int().min(1).max(MAX_CHECK_SECS).optional(),
});
export type DeclaredCheck = z.infer<typeof DeclaredCheck>;

const ChecksFile = z
  .strictObject({
    version: z.literal(1).default(1),
    required: z.array(CheckName).optional(),
    ignore: z.array(z.string()).default([]),
    checks: z
      .record(CheckName, DeclaredCheck)
      .default({})
      .transform((checks) => new Map(Object.entries(checks))),
  })
  .superRefine(
    ({ required = [], checks }, context) => {
      const unknown = required.find((name) => !isAction(name) && !checks.has(name));
      const message = `"${unknown ?? ''}" is neither a table under [checks] nor one of ${ACTIONS.join(', ')}`;
      if (unknown) context.addIssue({ code: 'custom', path: ['required'], message });
    },
    { when: ({ issues }) => issues.length === 0 },
  );
export type ChecksFile = z.infer<typeof ChecksFile>;

export async function readChecksFile(source: Source): Promise<ChecksFile> {
  return parseChecksFile((await source.text(CHECKS_FILE)) ?? '');
}

export function parseChecksFile(text: string): ChecksFile {
  let table: unknown;
  try {
    table = parse(text);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    throw invalid(error.line, error.message.replace(/^Invalid TOML document: |\n[^]*/g, ''));
  }
  const { data, error } = ChecksFile.safeParse(table);
  if (data) return data;
  const [issue] = error.issues;
  const keys = [...(issue?.path ?? []), ...(issue?.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : [])];
  throw invalid(lineOf(text, keys), describeIssues(error));
}

/** The parser keeps no positions, so this finds each key of the path in turn, as far as the file has them. */
function lineOf(text: string, keys: PropertyKey[]): number {
  const names = text.split('\n').map((line) => line.replace(/[=#].*/, '').split(/[\s.[\]"']+/));
  return keys.reduce<number>((from, key) => {
    const at = names.findIndex((words, index) => index >= from - 1 && words.includes(String(key)));
    return at === -1 ? from : at + 1;
  }, 1);
}

function invalid(line: number, problem: string): DomainError {
  return new DomainError('invalid_checks_file', `${CHECKS_FILE}, line ${line}: ${problem}.`, 'Correct that line.');
}

export function commandLine({ command }: DeclaredCheck): string {
  return typeof command === 'string' ? command : command.join(' ');
}
