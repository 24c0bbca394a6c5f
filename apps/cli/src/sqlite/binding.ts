// sqlite3 needs a native binding, which its install script downloads or compiles. npm 12 does not run that script in a
// global install, and the download does not load on a glibc older than 2.38. So Farhand makes sure of the binding
// itself, before it opens a SQLite database. sqlite3 is an optional dependency because a runner needs no binding: npm
// leaves it out, and goes on, where the script fails.
import { errorCode, errorMessage, installed } from '@farhand/protocol';
import { spawnSync } from 'node:child_process';
import { accessSync, constants } from 'node:fs';
import { Module, createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { stateHome } from '../locations.js';

/** Where sqlite3 looks for its binding, and where its installer and its compiler leave it. */
export const BINDING = 'build/Release/node_sqlite3.node';

const require = createRequire(installed('package.json'));

/** sqlite3's folder, unless npm left it out. */
export function sqlitePackage(): string | undefined {
  try {
    return dirname(require.resolve('sqlite3/package.json'));
  } catch {
    return undefined;
  }
}

/** Loads sqlite3, so that the database driver finds it loaded. Returns the reason if it cannot. */
export function loadSqlite(): string | undefined {
  const dir = sqlitePackage();
  if (!dir) return 'npm left out the sqlite3 package';
  try {
    require('sqlite3');
    return undefined;
  } catch (error) {
    return loadUsersBinding(dir) ? undefined : reasonOf(error);
  }
}

/**
 * As `loadSqlite`, but it survives a binding that crashes Node, such as one that was cut short or compiled for a later
 * Node. That takes a second process, which an ordinary start does not wait for.
 */
export function probeSqlite(): string | undefined {
  const dir = sqlitePackage();
  const signal = dir && requireInChild(dir).signal;
  return signal ? `its binding crashes Node with ${signal}` : loadSqlite();
}

export function requireInChild(path: string): { status: number | null; signal: NodeJS.Signals | null } {
  return spawnSync(process.execPath, ['--eval', 'require(process.argv[1])', path]);
}

/** The file that a new binding goes to: the installation's if this account can write it, or else the user's own. */
export function writableBinding(dir: string): string | undefined {
  return [join(dir, BINDING), usersBinding(dir)].find((file) => canWrite(dirname(file)));
}

/** Whether this account can write in the folder, or could make it. */
export function canWrite(folder: string): boolean {
  try {
    accessSync(folder, constants.W_OK);
    return true;
  } catch (error) {
    return errorCode(error) === 'ENOENT' && canWrite(dirname(folder));
  }
}

/** It is kept with the state, which no tool can reach, and not among the caches, which commands can write. */
function usersBinding(dir: string): string {
  const { version } = require(join(dir, 'package.json')) as { version: string };
  return join(stateHome(), `sqlite3-${version}-${process.platform}-${process.arch}.node`);
}

/** sqlite3 has no setting for its binding's path, so the user's takes the place of the module that searches for one. */
function loadUsersBinding(dir: string): boolean {
  const finder = require.resolve('sqlite3/lib/sqlite3-binding.js');
  try {
    const exports: unknown = require(usersBinding(dir));
    require.cache[finder] = Object.assign(new Module(finder), { exports, loaded: true });
    return true;
  } catch {
    return false;
  }
}

function reasonOf(error: unknown): string {
  const [line = ''] = errorMessage(error).split('\n');
  if (line.startsWith('Could not locate the bindings file')) return 'its binding is not installed';
  const glibc = /GLIBC_([\d.]+)' not found/.exec(line)?.[1];
  return glibc ? `its binding needs glibc ${glibc}` : line;
}
