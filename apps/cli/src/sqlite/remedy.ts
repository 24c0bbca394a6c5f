import { PROGRAMS, installed } from '@farhand/protocol';
import { existsSync } from 'node:fs';
import { findProgram } from '../../../runner/src/programs/find-program.js';
import { shellWord } from '../service/service.js';
import { canWrite, sqlitePackage, writableBinding } from './binding.js';

/** The programs that node-gyp needs, each under the variable that can name another. */
const BUILD_TOOLS = { CXX: 'g++', MAKE: 'make', PYTHON: 'python3' };

const SUDO = process.getuid?.() === 0 ? '' : 'sudo ';

/** The command that installs those programs, under a file that only such a system has. */
const TOOL_INSTALLERS = {
  '/etc/debian_version': `${SUDO}apt-get update && ${SUDO}apt-get install -y g++ make python3`,
  '/etc/dnf': `${SUDO}dnf install -y gcc-c++ make python3`,
  '/etc/alpine-release': `${SUDO}apk add g++ make python3`,
  '/etc/arch-release': `${SUDO}pacman -S --needed gcc make python`,
  '/etc/zypp': `${SUDO}zypper install -y gcc-c++ make python3`,
  '/usr/bin/xcode-select': 'xcode-select --install',
};

export async function missingBuildTools(): Promise<string[]> {
  const missing: string[] = [];
  for (const [variable, program] of Object.entries(BUILD_TOOLS))
    if (!process.env[variable] && !(await findProgram(program))) missing.push(program);
  return missing;
}

/** What to run so that SQLite loads on this machine. It names Farhand by its path, since a clone is not on the PATH. */
export async function remedy(): Promise<string> {
  const dir = sqlitePackage();
  const sudo = (dir ? writableBinding(dir) : canWrite(installed('.'))) ? '' : SUDO;
  const farhand = [process.execPath, installed(PROGRAMS.farhand)].map(shellWord).join(' ');
  const commands = [...(dir ? [] : [sudo + restorePackage()]), `${sudo}${farhand} install-sqlite`].join(' && ');

  const missing = await missingBuildTools();
  if (missing.length === 0) return `Run: ${commands}`;
  const installer = Object.entries(TOOL_INSTALLERS).find(([file]) => existsSync(file))?.[1];
  return installer ? `Run: ${installer} && ${commands}` : `Install ${missing.join(', ')}, and run: ${commands}`;
}

/** Without scripts, npm keeps sqlite3. Only a clone has the lockfile, and only a clone needs the development packages. */
function restorePackage(): string {
  const omit = existsSync(installed('package-lock.json')) ? '' : ' --omit=dev';
  return `npm install --prefix ${shellWord(installed('.'))} --no-save --ignore-scripts --include=optional${omit}`;
}
