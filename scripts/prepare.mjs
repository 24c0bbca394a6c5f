// npm runs this after an install in a clone, before it packs, when it installs from a Git URL, and for `npx` in a clone.
import { spawnSync } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';

const FARHAND = 'dist/bundle/farhand.js';
const { npm_command: command, npm_config_global_prefix: globalPrefix = '' } = process.env;
/** npm sets this while it prepares a temporary clone of a Git URL. */
const isTemporaryClone = '_PACOTE_NO_PREPARE_' in process.env;

function npm(...args) {
  const { status } = spawnSync('npm', args, { stdio: 'inherit' });
  if (status !== 0) process.exit(status ?? 1);
}

if (command === 'exec' && existsSync(FARHAND)) process.exit(0);

// npm 10 and 11 would report success, and leave a link to the clone that they then delete.
const globalCopy = join(globalPrefix, 'lib/node_modules/farhand');
if (isTemporaryClone && existsSync(globalCopy) && realpathSync(globalCopy) === process.cwd()) {
  console.error('This npm cannot install Farhand globally from a Git URL by default. Add --install-links.');
  process.exit(1);
}

// A global install does not fetch the packages that the build needs, and nor does `npm pack`.
if (!existsSync('node_modules/@nestjs/cli'))
  npm('ci', '--global=false', '--location=project', '--include=dev', '--ignore-scripts');
npm('run', 'build');

// The tests need a binding before any command could install one. A runner needs none, so a failure does not stop npm.
if (['ci', 'install'].includes(command) && !isTemporaryClone && process.env.npm_config_global !== 'true') {
  const { status } = spawnSync(process.execPath, [FARHAND, 'install-sqlite'], { stdio: 'inherit' });
  if (status !== 0) console.error('`farhand connect` and `farhand runner` work without SQLite.');
}
