import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { StepFindings } from '../findings.js';
import { optionalNumber } from './format.js';

const MESSAGE =
  /^(\S.{0,1000}?\.(?:[chm]|cc|hh|mm|[ch]pp|[ch]xx|inl|inc|ipp|cu)):(\d+):(\d+): (?:fatal )?(error|warning): (.+?)(?: \[(-[Wf][^\]]+)\])?$/;
const UNLINKED = /\b(undefined reference to|multiple definition of|undefined symbol:) [`']?[^'\s;]+'?/;

/** Notes a message of GCC, Clang or their linker. Its path is from the first of these folders that has the file. */
export function compilerLine(text: string, folders: string[], found: StepFindings): void {
  const [, file, line, column, level, message, code] = MESSAGE.exec(text) ?? [];
  if (file && message) {
    const path = folders.map((folder) => resolve(folder, file)).find((one) => existsSync(one)) ?? file;
    const severity = level === 'error' ? 'error' : 'warning';
    found.diagnostic({ severity, path, line: optionalNumber(line), column: optionalNumber(column), code, message });
    return;
  }
  const [unlinked] = UNLINKED.exec(text) ?? [];
  if (unlinked) found.diagnostic({ severity: 'error', code: 'link', message: unlinked });
}
