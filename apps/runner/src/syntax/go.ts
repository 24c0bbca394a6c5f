import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { type Fault, faultAtByte } from './fault.js';

/** A later Go than this parser's may allow it. */
const NEWER_SYNTAX = /must have no type parameters/;
const FAILED = 2;

interface Gofmt {
  memory: { buffer: ArrayBuffer };
  _initialize(): void;
  alloc(length: number): number;
  format(): number;
  output_ptr(): number;
  output_len(): number;
}

/** Node's types leave this global out. */
declare const WebAssembly: {
  Module: new (bytes: Buffer) => object;
  Instance: new (module: object) => { exports: Gofmt };
};

let compiled: object | undefined;

/** By Go's own parser, as gofmt compiled to WebAssembly. */
export function goFault(text: string): Fault | undefined {
  const lines = text.split('\n');
  const complaint = complaintOf(text) ?? complaintOfLongestStart(lines);
  const [, line, column, cause] = /^(\d+):(\d+): (.+?)( \(and \d+ more errors?\))?$/m.exec(complaint) ?? [];
  if (cause === undefined || NEWER_SYNTAX.test(cause)) return undefined;
  return { ...faultAtByte(lines[Number(line) - 1] ?? '', Number(column) - 1, cause), line: Number(line) };
}

/**
 * The parser gives up at its eleventh error by a panic, from which this build cannot recover. A start of the file with
 * fewer errors has the same first one. An error that stands alone there may only be the cut.
 */
function complaintOfLongestStart(lines: string[]): string {
  let [fits, fails, found] = [0, lines.length, ''];
  while (fails - fits > 1) {
    const count = Math.floor((fits + fails) / 2);
    const complaint = complaintOf(lines.slice(0, count).join('\n'));
    if (complaint === undefined) fails = count;
    else [fits, found] = [count, complaint];
  }
  return /\(and ([5-9]|\d\d+) more errors\)/.test(found) ? found : '';
}

/** Empty for sound text, and nothing after a panic. That spoils an instance, so the package's shared one is not used. */
function complaintOf(text: string): string | undefined {
  compiled ??= new WebAssembly.Module(readFileSync(createRequire(import.meta.url).resolve('@wasm-fmt/gofmt/wasm')));
  const gofmt = new WebAssembly.Instance(compiled).exports;
  const memoryAt = (start: number, length: number): Buffer => Buffer.from(gofmt.memory.buffer, start, length);
  const length = Buffer.byteLength(text);
  try {
    gofmt._initialize();
    memoryAt(gofmt.alloc(length), length).write(text);
    return gofmt.format() === FAILED ? memoryAt(gofmt.output_ptr(), gofmt.output_len()).toString() : '';
  } catch {
    return undefined;
  }
}
