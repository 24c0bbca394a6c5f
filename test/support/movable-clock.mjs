// Loaded into a server or a runner, this adds to its clock the milliseconds in the file that its own address names.
// On SIGUSR2 it reads the file again, and fires each timer that repeats hourly or more rarely.
import children from 'node:child_process';
import fs, { readFileSync, watch } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

const HOUR_MS = 3_600_000;
const file = new URL(import.meta.url).searchParams.get('file');
const read = () => Number(readFileSync(file, 'utf8'));
const isSupervisor = (word) => word.endsWith('/supervisor/main.js');
const [realNow, realSetInterval] = [Date.now, setInterval];
const hourly = [];
let offset = read();

Date.now = () => realNow() + offset;
globalThis.Date = new Proxy(Date, {
  construct: (target, args, newTarget) => Reflect.construct(target, args.length > 0 ? args : [Date.now()], newTarget),
});
globalThis.setInterval = (callback, ms, ...args) => {
  if (ms >= HOUR_MS) hourly.push(() => callback(...args));
  return realSetInterval(callback, ms, ...args);
};
process.on('SIGUSR2', () => {
  offset = read();
  for (const fire of hourly) fire();
});

// On a clock in the past, files are dated back to match it. Nothing can do that to their ctime.
const { lstatSync } = fs;
fs.lstatSync = (...args) => {
  const stats = lstatSync(...args);
  if (offset < 0 && stats && stats.mtimeMs <= Date.now()) stats.ctimeMs = stats.mtimeMs;
  return stats;
};

// The supervisor dates the end of each job. It gets no variables and no signals, so it is given this file and watches.
const { spawn } = children;
children.spawn = (program, args, ...rest) =>
  spawn(program, args?.some?.(isSupervisor) ? [`--import=${import.meta.url}`, ...args] : args, ...rest);
syncBuiltinESMExports();
if (process.argv.some(isSupervisor)) watch(file, { persistent: false }, () => (offset = read()));

// A project's commands keep the real clock, which is the one that stamps their files.
delete process.env.NODE_OPTIONS;
