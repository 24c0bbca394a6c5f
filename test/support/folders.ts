import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

type Files = Record<string, string | Uint8Array>;

const made: string[] = [];

/** A temporary folder holding these files, removed when the test file ends. */
export function folder(files: Files = {}) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'farhand-test-')));
  made.push(dir);
  writeFiles(dir, files);
  return dir;
}

export function writeFiles(dir: string, files: Files) {
  for (const [name, content] of Object.entries(files)) {
    const path = join(dir, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
  }
}

const GIT_ENV = {
  GIT_CONFIG_GLOBAL: '/dev/null',
  // Each commit would start a second process to see whether the repository needs it.
  GIT_CONFIG_PARAMETERS: "'maintenance.auto=false'",
  GIT_AUTHOR_NAME: 'Farhand tests',
  GIT_AUTHOR_EMAIL: 'tests@farhand.invalid',
  GIT_COMMITTER_NAME: 'Farhand tests',
  GIT_COMMITTER_EMAIL: 'tests@farhand.invalid',
};

export function git(dir: string, ...args: string[]) {
  return execFileSync('git', args, { cwd: dir, encoding: 'utf8', stdio: 'pipe', env: { ...process.env, ...GIT_ENV } });
}

export function commitAll(dir: string, message = 'Change files') {
  git(dir, 'add', '--all');
  git(dir, 'commit', '--quiet', '--allow-empty', '--message', message);
  return git(dir, 'rev-parse', 'HEAD').trim();
}

/** A temporary Git repository with these files committed on `main`. */
export function repository(files: Files = {}) {
  const dir = folder(files);
  git(dir, 'init', '--quiet', '--initial-branch=main');
  commitAll(dir, 'Add the first files');
  return dir;
}

export function removeFolders() {
  for (const dir of made.splice(0)) rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
}
