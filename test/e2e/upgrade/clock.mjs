// Loaded into a server or a runner, this moves its clock by the `offset` in its own address, in milliseconds.
const offset = Number(new URL(import.meta.url).searchParams.get('offset'));
const realNow = Date.now;

Date.now = () => realNow() + offset;
globalThis.Date = new Proxy(Date, {
  construct: (target, args, newTarget) => Reflect.construct(target, args.length > 0 ? args : [Date.now()], newTarget),
});

// A project's commands keep the real clock, which is the one that stamps their files.
delete process.env.NODE_OPTIONS;
