import { join } from 'node:path';
import { ifMissing } from '../files/file-errors.js';
import { existsSync } from 'node:fs';
import { realpath } from '../files/quick-fs.js';
import { look, stampOf } from '../files/stamp.js';
import type { Git } from './git.js';
import { type RawPath, isSpellable, shown } from './raw-path.js';

/** A folder inside a Git working tree. */
export interface Repository {
  git: Git;
  /** The folder's place in the working tree: empty at its top, else ending in a slash. */
  prefix: RawPath;
  /** Where the folder lies in the project: empty for the root, else ending in a slash. */
  mount: RawPath;
}

/** A folder for which Git cannot speak. */
interface NoRepository {
  git?: undefined;
  reason: string;
  /** There is a repository, but Git refuses it. */
  refused: boolean;
}

const PLAIN_FOLDER: NoRepository = { reason: 'The folder is not a Git repository.', refused: false };
const DAMAGED: NoRepository = {
  reason: 'Git cannot read the .git folder, which may have lost its HEAD.',
  refused: true,
};

/** The folders that Git has called the top of a working tree, each with the stamps of what it went by. */
const knownTops = new Map<string, string>();

/** A finish asks this some fifteen times, so the usual answer is kept for as long as it must still hold. */
export async function findRepository(git: Git): Promise<Repository | NoRepository> {
  const [top, metadata, ...files] = ['', '.git', '.git/HEAD', '.git/config'].map((name) => look(join(git.dir, name)));
  const stamps = [top?.uid, ...[metadata, ...files].map(stampOf)].join();
  if (knownTops.get(git.dir) === stamps) return { git, prefix: '', mount: '' };
  const found = await askGit(git);
  if (found.git && found.prefix === '' && metadata?.isDirectory()) knownTops.set(git.dir, stamps);
  else knownTops.delete(git.dir);
  return found;
}

async function askGit(git: Git): Promise<Repository | NoRepository> {
  const args = ['rev-parse', '--is-inside-work-tree', '--show-prefix'];
  const result = await git.attempt(args);
  if (result.exitCode !== 0) {
    if (/not a git repository \(or any/.test(result.stderr))
      return existsSync(join(git.dir, '.git', 'objects')) ? DAMAGED : PLAIN_FOLDER;
    const reason = /dubious ownership|unsafe repository/.test(result.stderr)
      ? "Git refuses the repository because another account owns it. The user can add it to Git's safe.directory."
      : git.failure(args, result).message;
    return { reason, refused: true };
  }
  // A bare repository, or one whose core.worktree points elsewhere, answers "false".
  const prefix = /^true\n([^]*)\n$/.exec(result.stdout.toString('latin1'))?.[1];
  // A repository that ignores the whole folder, as one of dotfiles does, would call it clean whatever happens there.
  if (prefix === undefined || (prefix !== '' && (await isIgnored(git, git.dir)))) return PLAIN_FOLDER;
  return { git, prefix, mount: '' };
}

export async function isIgnored(git: Git, path: string): Promise<boolean> {
  const args = ['check-ignore', '--quiet', path];
  return (await git.attempt(args, { env: { GIT_LITERAL_PATHSPECS: '0' } })).exitCode === 0;
}

/** The absolute path of a folder under `dir`, unless it is gone or a link leads to it. */
export async function realFolder(dir: string, path: RawPath): Promise<string | undefined> {
  const folder = join(dir, shown(path));
  return isSpellable(path) && (await realpath(`${folder}/`).catch(ifMissing)) === folder ? folder : undefined;
}

/** The commit that a name stands for, if any. */
export async function findCommit(git: Git, name: string): Promise<string | undefined> {
  const args = ['rev-parse', '--quiet', '--verify', '--end-of-options', `${name}^{commit}`];
  const { exitCode, stdout } = await git.attempt(args);
  const id = stdout.toString().trim();
  return exitCode === 0 && /^[0-9a-f]+$/.test(id) ? id : undefined;
}

/** The commit that is checked out in a folder, if it is a repository and has one. */
export async function headOf(git: Git): Promise<string | undefined> {
  return (await findRepository(git)).git && findCommit(git, 'HEAD');
}

/** The branch that is checked out, even before its first commit. */
export async function currentBranch(git: Git): Promise<string | undefined> {
  const { stdout } = await git.attempt(['symbolic-ref', '--quiet', 'HEAD']);
  return /^refs\/heads\/(.+)/.exec(stdout.toString())?.[1];
}
