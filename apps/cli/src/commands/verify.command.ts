import {
  type AcceptedRevision,
  DomainError,
  NOTES_REF,
  STATEMENT_KEY_PATH,
  errorMessage,
  verifyStatement,
} from '@farhand/protocol';
import type { Command } from 'commander';
import { type KeyObject, createPublicKey } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { TextDecoder } from 'node:util';

interface Options {
  key: string;
  allowUnproven?: boolean;
  json?: boolean;
}

export function addVerifyCommand(program: Command): void {
  program
    .command('verify <commit>')
    .description("check a commit's signed statement, in the repository of the current folder")
    .requiredOption('--key <file>', `the server's public key, saved from its /${STATEMENT_KEY_PATH}`)
    .option('--allow-unproven', 'also pass work that a person accepted without proof')
    .option('--json', 'print JSON')
    .action(async (name: string, { key, allowUnproven, json }: Options) => {
      const publicKey = await readKey(key);
      const { commit, tree, note } = await readCommit(name);
      const claims = verifyStatement(note, tree, publicKey);
      console.log(json ? JSON.stringify({ commit, tree, ...claims }) : describe(commit, claims));
      if (claims.verdict !== 'proven' && !allowUnproven)
        throw new DomainError(
          'statement_invalid',
          `The statement is genuine, and says that the work ${claims.verdict === 'failed' ? 'failed' : 'is not proven'}.`,
          '--allow-unproven lets that pass.',
        );
    });
}

async function readKey(file: string): Promise<KeyObject> {
  try {
    const key = createPublicKey(new TextDecoder().decode(await readFile(file)));
    if (key.asymmetricKeyType !== 'ed25519') throw new Error('it is not an Ed25519 key');
    return key;
  } catch (error) {
    throw new DomainError(
      'invalid_arguments',
      `${file} cannot be read as a key (${errorMessage(error)}).`,
      `Save the server's /${STATEMENT_KEY_PATH}.`,
    );
  }
}

async function readCommit(name: string): Promise<{ commit: string; tree: string; note: string }> {
  const { Git, TRUE_OBJECTS } = await import('../../../runner/src/git/git.js');
  const { findCommit } = await import('../../../runner/src/git/repository.js');
  const git = new Git(process.cwd(), { env: TRUE_OBJECTS });
  await git.gitDir();
  const commit = await findCommit(git, name);
  if (commit === undefined)
    throw new DomainError('unknown_commit', `This repository has no commit ${name}.`, 'Fetch it first.');
  const { exitCode, stdout } = await git.attempt(['notes', `--ref=${NOTES_REF}`, 'show', commit]);
  if (exitCode !== 0)
    throw new DomainError(
      'statement_invalid',
      `The statement is missing: ${commit} has no note.`,
      `If Farhand made it, run: git fetch origin +${NOTES_REF}:${NOTES_REF}`,
    );
  return { commit, tree: await git.text(['rev-parse', `${commit}^{tree}`]), note: stdout.toString() };
}

function describe(commit: string, claims: AcceptedRevision): string {
  const { verdict, reasons, checks, failingBefore, testsChanged, checksChanged } = claims;
  const confirmed = (by?: string): string => (by === undefined ? 'not confirmed' : `confirmed by ${by}`);
  const lines = [
    `${commit}: ${verdict}${reasons.length > 0 ? ` (${reasons.join(', ')})` : ''}`,
    `  accepted by ${claims.acceptedBy} at ${claims.acceptedAt}, as revision ${claims.revision}`,
    ...checks.map(({ name, result }) => `  check ${name}: ${result}`),
    ...failingBefore.map((name) => `  failing before: ${name}`),
    ...testsChanged.map(({ tests, confirmedBy }) => `  tests changed, ${confirmed(confirmedBy)}: ${tests.join('; ')}`),
    ...checksChanged.map(({ name, confirmedBy }) => `  check changed, ${confirmed(confirmedBy)}: ${name}`),
  ];
  // A test's name is an agent's text, and a CI log acts on some control characters.
  return lines.map((line) => line.replace(/\p{Cc}/gu, '\ufffd')).join('\n');
}
