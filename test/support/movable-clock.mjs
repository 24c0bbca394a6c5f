// Loaded into a server or a runner, this adds to its clock the milliseconds in the file that its own address names.
// On SIGUSR2 it reads the file again, and fires each timer that repeats hourly or more rarely.
import { readFileSync } from 'node:fs';

const HOUR_MS = 3_600_000;
const read = () => Number(readFileSync(new URL(import.meta.url).searchParams.get('file'), 'utf8'));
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

// A project's commands keep the real clock, which is the one that stamps their files.
delete process.env.NODE_OPTIONS;
