import { readdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { ask } from './ask.js';

const NOT_OURS = /^(\..*|node_modules|site-packages|conda-meta)$/;
const cleared = new Set<string>();

/** Python trusts bytecode whose source has the same size and the same second. Installed packages keep theirs. */
export async function removeBytecode(root: string): Promise<void> {
  if (cleared.has(root)) return;
  cleared.add(root);
  const caches: string[] = [];
  const folders = [root];
  for (const folder of folders) {
    const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
    if (folder !== root && entries.some(({ name }) => name === 'pyvenv.cfg' || name === 'CACHEDIR.TAG')) continue;
    for (const entry of entries) {
      if (!entry.isDirectory() || NOT_OURS.test(entry.name)) continue;
      (entry.name === '__pycache__' ? caches : folders).push(join(folder, entry.name));
    }
  }
  if (caches.length === 0) return;
  // Bytecode that someone committed is source, which a check must leave as it is.
  const { stdout } = await ask(['git', 'ls-files', '-z', '--', '*.pyc'], { cwd: root });
  const tracked = new Set(stdout.split('\0').map((path) => dirname(join(root, path))));
  for (const cache of caches) if (!tracked.has(cache)) await rm(cache, { recursive: true, force: true });
}
