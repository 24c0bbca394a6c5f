// Loaded into a runner with --import. While the file named by FAULT_FILE holds `{dir, step, fault}`, the change of
// that number meets the fault instead: a real SIGKILL, or an error with that code. The changes are those under `dir`,
// the write to an undo log, which stops half way, and the blanking of the journal. A fault of `{path, text, flag}` is
// another program's write, which lands just before the change.
import fs, { existsSync, promises, readFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import process from 'node:process';

const file = process.env.FAULT_FILE;
const { openSync, unlinkSync, writeFileSync, writeSync } = fs;
const opened = new Map();
let steps = 0;

function meetFault(path, before = () => {}) {
  if (!existsSync(file)) return;
  const { dir, step, fault } = JSON.parse(readFileSync(file, 'utf8'));
  if (!(path ?? dir).startsWith(dir) || ++steps < step) return;
  steps = 0;
  unlinkSync(file);
  if (fault.path) return writeFileSync(fault.path, fault.text, { flag: fault.flag });
  before();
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

fs.openSync = (path, flags, ...rest) => {
  const fd = openSync(path, flags, ...rest);
  opened.set(fd, flags === 'r+' ? String(path) : '');
  return fd;
};
fs.writeSync = (fd, bytes, ...rest) => {
  const path = opened.get(fd) ?? '';
  if (path.endsWith('/journal.json') && bytes.length === 1) meetFault();
  if (/\/undo\/[^/]+\/log$/.test(path)) meetFault(undefined, () => writeSync(fd, bytes, 0, bytes.length >> 1, rest[2]));
  return writeSync(fd, bytes, ...rest);
};

// A write in place is given an open file, and stops after its first byte.
const { writeFile } = promises;
promises.writeFile = async (target, content, ...rest) => {
  if (typeof target !== 'string' && existsSync(file)) {
    await target.write(readFileSync(content.path), 0, 1, 0);
    meetFault();
  }
  return writeFile(target, content, ...rest);
};
syncBuiltinESMExports();
