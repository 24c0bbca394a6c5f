import { errorMessage } from '@farhand/protocol';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readlink, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Backend, NEEDED_TOOLS, type Tools } from '../../config/confinement.js';
import { findProgram } from '../find-program.js';
import { Program } from '../program.js';
import { wordsToEnter } from './entry.js';
import { Namespaces } from './keeper/namespaces.js';
import { View } from './keeper/view.js';
import type { Mount } from './mounts.js';
import { seatbeltWords } from './seatbelt.js';
import { StandInStore } from './stand-in-store.js';

/** A PATH may lack some of these, as an ordinary user's does the folder of `pivot_root` and `ip`. */
const SYSTEM_FOLDERS = ['/usr/bin', '/usr/sbin', '/bin', '/sbin'];
/** It starts in a folder that it may write. */
const TRIAL = 'echo >made; { echo >../escaped; read -r line <../hidden/file; } 2>/dev/null; echo "$line"';

/** Tries each back end for real, with programs from `folders`. Returns the first that holds, or why none does. */
export async function probeSandbox(folders: string[]): Promise<Backend | string> {
  const candidates = await backendsIn([...folders, ...SYSTEM_FOLDERS]);
  if (typeof candidates === 'string') return candidates;
  const problems: string[] = [];
  for (const backend of candidates) {
    const dir = await realpath(await mkdtemp(join(tmpdir(), 'farhand-probe-')));
    try {
      await prove(backend, dir);
      return backend;
    } catch (error) {
      problems.push(errorMessage(error).replace(/\.$/, ''));
    } finally {
      await rm(dir, { recursive: true, force: true });
    }
  }
  return problems.join('; ');
}

async function backendsIn(folders: string[]): Promise<Backend[] | string> {
  if (process.platform === 'darwin') return [{ name: 'Seatbelt' }];
  if (process.platform !== 'linux') return 'it needs Linux or macOS';
  const names = [...NEEDED_TOOLS, 'ip', 'bwrap'];
  const paths = await Promise.all(names.map((name) => findProgram(name, folders)));
  const { bwrap, ...tools } = Object.fromEntries(names.map((name, at) => [name, paths[at]])) as unknown as Tools;
  const missing = NEEDED_TOOLS.filter((name) => !tools[name]);
  if (missing.length > 0) return `${missing.join(', ')} (from util-linux) could not be found`;
  if (!tools.ip && !bwrap) return 'it needs ip (from iproute2) or bubblewrap';
  return [
    ...(tools.ip ? [{ name: 'Linux namespaces' as const, tools }] : []),
    ...(bwrap ? [{ name: 'bubblewrap' as const, tools: { ...tools, bwrap } }] : []),
  ];
}

async function prove({ tools }: Backend, dir: string): Promise<void> {
  const [open, hidden] = [join(dir, 'open'), join(dir, 'hidden')];
  await Promise.all([mkdir(open), mkdir(hidden)]);
  await writeFile(join(hidden, 'file'), 'seen\n');
  const mounts: Mount[] = [
    { kind: 'hidden', path: hidden },
    { kind: 'writable', path: open },
  ];
  const layout = { mounts, pins: [], absent: [] };
  const tryIn = async (wrapper: string[]): Promise<void> => {
    const seen = await new Program([...wrapper, tools?.sh ?? '/bin/sh', '-c', TRIAL], open, {}, []).probe();
    if (seen || existsSync(join(dir, 'escaped')) || !existsSync(join(open, 'made')))
      throw new Error('a trial command was not held');
  };
  if (!tools) return tryIn(seatbeltWords(layout));

  new StandInStore(dir);
  const namespaces = await Namespaces.create(tools, join(dir, 'live'));
  let view: View | undefined;
  try {
    const networks = await Promise.all(['self', namespaces.init.pid].map((pid) => readlink(`/proc/${pid}/ns/net`)));
    if (networks[0] === networks[1]) throw new Error("a trial command kept the machine's network");
    view = await View.create(namespaces, layout);
    await tryIn(wordsToEnter(tools, view.entrance, open));
  } finally {
    for (const holder of [view?.holder, namespaces.init]) holder?.release();
  }
}
