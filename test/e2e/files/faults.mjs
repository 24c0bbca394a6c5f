// Loaded into a runner with --import. While the file named by FAULT_FILE holds `{dir, step, fault}`, the change of
// that number under `dir` meets the fault instead: a real SIGKILL, or an error with that code. A fault of
// `{path, text, flag}` is another program's write, which lands just before the change.
import fs, { existsSync, promises, readFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import process from 'node:process';

const file = process.env.FAULT_FILE;
const { unlinkSync, writeFileSync } = fs;
let steps = 0;

function meetFault(path) {
  if (!existsSync(file)) return;
  const { dir, step, fault } = JSON.parse(readFileSync(file, 'utf8'));
  if (!(path.startsWith(dir) || path.endsWith('/journal.json')) || ++steps < step) return;
  steps = 0;
  unlinkSync(file);
  if (fault.path) return writeFileSync(fault.path, fault.text, { flag: fault.flag });
  if (fault === 'SIGKILL') process.kill(process.pid, fault);
  throw Object.assign(new Error(fault), { code: fault });
}

for (const name of ['renameSync', 'unlinkSync', 'mkdirSync', 'rmdirSync']) {
  const real = fs[name];
  fs[name] = (path, ...rest) => {
    meetFault(String(path));
    return real(path, ...rest);
  };
}

// A write in place is given an open file, and stops after its first byte.
const { writeFile } = promises;
promises.writeFile = async (target, content, ...rest) => {
  if (typeof target !== 'string' && existsSync(file)) {
    await target.write(readFileSync(content.path), 0, 1, 0);
    meetFault(JSON.parse(readFileSync(file, 'utf8')).dir);
  }
  return writeFile(target, content, ...rest);
};
syncBuiltinESMExports();
