import { DomainError, errorMessage, makeDataFolder } from '@farhand/protocol';
import { randomUUID } from 'node:crypto';
import { copyFileSync, existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { stateHome } from '../locations.js';
import { BINDING, loadSqlite, probeSqlite, requireInChild, sqlitePackage, writableBinding } from './binding.js';
import { BuildFolder } from './build-folder.js';
import { missingBuildTools, remedy } from './remedy.js';

/** A firewall that drops the request must not keep the compiler waiting. */
const DOWNLOAD_TIMEOUT_MS = 60_000;

/**
 * Call it before a SQLite database is opened. If the binding does not load, it installs one that does, and says so.
 * When a person has asked for just that, it also looks for a crash and shows the compiler's errors.
 */
export async function ensureSqlite({ isAskedFor = false } = {}): Promise<void> {
  const reason = isAskedFor ? probeSqlite() : loadSqlite();
  if (reason === undefined) return;
  try {
    await installBinding(reason, isAskedFor);
  } catch (error) {
    const cause = `SQLite does not load (${reason}), and ${errorMessage(error).replace(/\n.*/s, '')}.`;
    throw new DomainError('toolchain_missing', cause, await remedy());
  }
}

/** A failure's message ends the sentence that `ensureSqlite` begins. */
async function installBinding(reason: string, showsCompilerErrors: boolean): Promise<void> {
  const dir = sqlitePackage();
  if (!dir) throw new Error('only npm can add it');
  const target = writableBinding(dir);
  if (!target) throw new Error(`this account can write neither to ${dir} nor to ${stateHome()}`);
  if (dirname(target) === stateHome()) makeDataFolder(stateHome());
  else mkdirSync(dirname(target), { recursive: true });

  console.error(`SQLite does not load (${reason}), so Farhand is installing its binding. This happens once.`);
  const folder = new BuildFolder(dir);
  try {
    folder.copySource();
    const download = await folder.run('prebuild-install/bin.js', ['--runtime=napi'], DOWNLOAD_TIMEOUT_MS);
    if (!download.ok || !placeIfLoads(folder, target)) {
      await compile(folder, showsCompilerErrors);
      if (!placeIfLoads(folder, target)) throw new Error('nor does one that was compiled here');
    }
  } finally {
    folder.remove();
  }
  if (probeSqlite() !== undefined) throw new Error(`it does not use the new one in ${target}`);
}

async function compile(folder: BuildFolder, showsErrors: boolean): Promise<void> {
  const missing = await missingBuildTools();
  if (missing.length > 0) throw new Error(`it cannot be compiled without ${missing.join(', ')}`);
  console.error('No ready-made binding works here. Compiling one takes a few minutes.');
  // node-gyp downloads Node's headers unless it is shown a whole set. A Node that shares its libuv has only a part.
  const prefix = dirname(dirname(process.execPath));
  const headers = existsSync(join(prefix, 'include/node/uv.h')) ? [`--nodedir=${prefix}`] : [];
  // The ready-made bindings use this version of Node-API too. It loads in every Node that Farhand supports.
  const args = ['rebuild', '--jobs=max', '--napi_build_version=6', ...headers];
  const { ok, output } = await folder.run('node-gyp/bin/node-gyp.js', args);
  if (ok) return;
  if (showsErrors) console.error(output);
  throw new Error(`compiling it failed, for a reason that ${showsErrors ? 'is shown above' : 'this command shows'}`);
}

/** Tries the new binding in a process that it may crash, and then moves it into place in one step. */
function placeIfLoads(folder: BuildFolder, target: string): boolean {
  const draft = `${target}.${randomUUID()}.node`;
  try {
    copyFileSync(join(folder.path, BINDING), draft);
    const loads = requireInChild(draft).status === 0;
    if (loads) renameSync(draft, target);
    return loads;
  } finally {
    rmSync(draft, { force: true });
  }
}
