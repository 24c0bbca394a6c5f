// npm runs this after an install in a clone, before it packs, when it installs from a Git URL, and for `npx` in a clone.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { basename } from 'node:path';

const FARHAND = 'dist/bundle/farhand.js';
const command = process.env.npm_command;
const isGlobal = process.env.npm_config_global === 'true';
/** npm prepares a Git URL in a temporary clone, whose binding nobody would use. */
const isTemporaryClone = basename(process.cwd()).startsWith('git-clone');

if (command === 'exec' && existsSync(FARHAND)) process.exit(0);

if (isGlobal && !existsSync('node_modules/@nestjs/cli')) {
  console.error('A global install cannot build Farhand, since npm does not fetch the packages that the build needs.');
  console.error('Run: npm pack --allow-git=all git+URL && npm install --global ./farhand-*.tgz');
  process.exit(1);
}

const build = spawnSync('npm', ['run', 'build'], { stdio: 'inherit' });
if (build.status !== 0) process.exit(build.status ?? 1);

// The tests need a binding before any command could install one. A runner needs none, so a failure does not stop npm.
if (['ci', 'install'].includes(command) && !isTemporaryClone) {
  const { status } = spawnSync(process.execPath, [FARHAND, 'install-sqlite'], { stdio: 'inherit' });
  if (status !== 0) console.error('`farhand connect` and `farhand runner` work without SQLite.');
}
