// One cell in a QuickJS of its own. Only strings cross into it or out of it, so the script can reach no object of
// Node's. Nothing here is freed or timed: the thread is ended from outside, and takes the engine's memory with it.
import releaseSync from '@jitl/quickjs-wasmfile-release-sync';
import { parentPort, workerData } from 'node:worker_threads';
import {
  type QuickJSDeferredPromise,
  type QuickJSHandle,
  type QuickJSSyncVariant,
  newQuickJSWASMModuleFromVariant,
  newVariant,
} from 'quickjs-emscripten-core';
import type { CellFault, CellOrder, FromCell, ToCell } from './cell-messages.js';
import { CELL_LIMITS } from './cell-rules.js';

const PAGES_PER_MB = 16;
const STACK_BYTES = 256 * 1024;
const MAX_MESSAGE = 1000;

/** Runs in the engine: gives the script its globals, and returns the function that runs it. A failure is a string. */
const PRELUDE = `(send, print, room) => {
  const { parse, stringify } = JSON;
  const show = (value) => typeof value === 'string' ? value : value instanceof Error ? String(value) : stringify(value) ?? String(value);
  globalThis.text = (...values) => print(stringify(values.map(show).join(' ').slice(0, room)));
  globalThis.console = { log: text, info: text, warn: text, error: text };
  globalThis.tools = new Proxy({}, {
    get: (_, name) => typeof name !== 'string' || name === 'then' || name === 'toJSON' ? undefined
      : (args = {}) => send(name.slice(0, 200), stringify(args) ?? 'null').then(parse),
  });
  const { text: say } = globalThis;
  return async (body) => {
    try {
      const value = await body();
      if (value !== undefined) say(value);
    } catch (error) {
      const line = /cell\\.js:(\\d+)/.exec(error?.stack)?.[1];
      throw (error == null ? '' : show(error).slice(0, ${MAX_MESSAGE})) + (line ? ' (line ' + line + ')' : '');
    }
  };
}`;

const { source, maxTextBytes } = workerData as CellOrder;

// The engine's own memory limit does not see the size of allocations in this build, so its address space is the limit.
const memory = new WebAssembly.Memory({ initial: 16 * PAGES_PER_MB, maximum: CELL_LIMITS.memoryMb * PAGES_PER_MB });
// The package's types describe its CommonJS form.
const variant = newVariant(releaseSync as unknown as QuickJSSyncVariant, { wasmMemory: memory });
const runtime = (await newQuickJSWASMModuleFromVariant(variant)).newRuntime({ maxStackSizeBytes: STACK_BYTES });
const vm = runtime.newContext();

const waiting = new Map<number, QuickJSDeferredPromise>();
let calls = 0;
let room = maxTextBytes;

function post(message: FromCell): void {
  parentPort?.postMessage(message);
}

/** In a worker, `exit` ends the thread at once, even from inside the engine, so no script can catch it. */
function end(fault?: CellFault, message?: string): never {
  post({ type: 'ended', fault, message });
  process.exit();
}

/** With its memory full, the engine may fail to make the error that says so, or lose a promise. */
function fail(message: string, otherwise = message): never {
  const isFull = memory.buffer.byteLength > 0.9 * CELL_LIMITS.memoryMb * 1024 * 1024;
  const outOfMemory = /^InternalError: (out of memory|string too long)/.test(message) || (isFull && message === '');
  end(outOfMemory ? 'memory' : 'script', message || otherwise);
}

/** The engine gives an empty string for one that it has no room to copy out. */
function jsonIn(handle: QuickJSHandle): string {
  return vm.getString(handle) || end('memory');
}

function send(name: QuickJSHandle, args: QuickJSHandle): QuickJSHandle {
  if (++calls > CELL_LIMITS.calls) end('calls');
  const json = jsonIn(args);
  if (Buffer.byteLength(json) > CELL_LIMITS.argumentBytes) end('arguments');
  const result = vm.newPromise();
  waiting.set(calls, result);
  post({ type: 'call', id: calls, name: vm.getString(name), json });
  return result.handle;
}

function print(value: QuickJSHandle): void {
  if (room <= 0) return;
  const whole = String(JSON.parse(jsonIn(value)));
  const cost = (text: string): number => Buffer.byteLength(JSON.stringify(text));
  let text = whole;
  while (text !== '' && cost(text) > room) text = text.slice(0, Math.floor((text.length * room) / cost(text)));
  const cut = text.length < whole.length;
  // One byte stays, so that the next text is known to be cut.
  room = cut ? 0 : Math.max(1, room - cost(text));
  if (cut || text !== '' || room > 1)
    post({ type: 'text', text: cut ? text.replace(/[\ud800-\udbff]$/, '') : text, cut });
}

function start(): QuickJSHandle {
  const prelude = vm.unwrapResult(vm.evalCode(PRELUDE, 'prelude.js'));
  const gifts = [vm.newFunction('send', send), vm.newFunction('print', print), vm.newNumber(maxTextBytes)];
  const launch = vm.unwrapResult(vm.callFunction(prelude, vm.undefined, gifts));
  post({ type: 'started' });
  const body = vm.evalCode(`(async () => {${source}\n})`, 'cell.js', { type: 'global' });
  if (!body.error) return vm.unwrapResult(vm.callFunction(launch, vm.undefined, body.value));
  const { name, message, lineNumber } = Object(vm.dump(body.error)) as Record<string, string | undefined>;
  return fail(`${name ?? 'Error'}: ${message ?? ''}${lineNumber ? ` (line ${lineNumber})` : ''}`.slice(0, MAX_MESSAGE));
}

function advance(outcome: QuickJSHandle): void {
  const { error } = runtime.executePendingJobs();
  if (error) fail('', 'The engine gave up.');
  const state = vm.getPromiseState(outcome);
  if (state.type === 'fulfilled') end();
  if (state.type === 'rejected')
    fail(vm.typeof(state.error) === 'string' ? vm.getString(state.error).slice(0, 2 * MAX_MESSAGE) : '', 'It threw.');
  if (waiting.size === 0) fail('', 'It waits for a promise that nothing will settle.');
}

/** Deep recursion inside the engine's own functions overflows the thread's stack before the engine's. */
function guarded(step: () => void): void {
  try {
    step();
  } catch (error) {
    fail(error instanceof RangeError ? 'InternalError: stack overflow' : '', 'The engine gave up.');
  }
}

guarded(() => {
  const outcome = start();
  parentPort?.on('message', ({ id, json }: ToCell) =>
    guarded(() => {
      // Writing a string to a full engine would go through a null pointer, so the engine makes room for it first.
      const reserve = vm.evalCode(`void new ArrayBuffer(${4 * Buffer.byteLength(json)})`, 'prelude.js');
      if (reserve.error) end('memory');
      vm.newString(json).consume((result) => waiting.get(id)?.resolve(result));
      waiting.delete(id);
      advance(outcome);
    }),
  );
  advance(outcome);
});
