import { dialectsOf, parseScript } from '../../../../syntax/script-tokens.js';

/** What closes or joins code, and does nothing on a line of its own. */
const NO_CODE = /^([\s{}()[\];,`]*|else|finally|<\/|>)$/;

/** For each line that holds code, the offsets at which its tokens start. Nothing if the file does not parse. */
export function codeLines(text: string, path: string): Map<number, number[]> | undefined {
  if (/\.d\.[cm]?ts$/.test(path)) return new Map();
  for (const dialect of dialectsOf(path)) {
    try {
      const lines = new Map<number, number[]>();
      let [line, lineEnd] = [1, text.indexOf('\n')];
      // A space keeps the offsets in place.
      for (const { start, end, isType } of parseScript(text.replace(/^\ufeff/, ' '), dialect).tokens) {
        for (; lineEnd !== -1 && lineEnd < start; line++) lineEnd = text.indexOf('\n', lineEnd + 1);
        if (isType || NO_CODE.test(text.slice(start, end))) continue;
        if (!lines.get(line)?.push(start)) lines.set(line, [start]);
      }
      for (const [number, [start]] of lines)
        if (/^(import|export) type\b/.test(text.slice(start, (start ?? 0) + 12))) lines.delete(number);
      return lines;
    } catch {
      continue;
    }
  }
  return undefined;
}
