import { type Fault, faultAtByte } from './fault.js';

/** A script in cells may hold IPython's `%magic` and `!command` lines. */
const CELL_MARK = /^# (%%|In\[|COMMAND -)/m;
const MAGIC = /^\s*([\w, ]+= *)?[%!]/;

/** By Ruff's parser, which takes the syntax of every Python 3. Its formatter is the way to reach it. */
export async function pythonFault(text: string): Promise<Fault | undefined> {
  const { format } = await import('@wasm-fmt/ruff_fmt');
  try {
    format(text);
    return undefined;
  } catch (error) {
    const [, cause, offset] = /^([^]+) at byte range (\d+)\.\.\d+$/.exec(String(error)) ?? [];
    if (cause === undefined) throw error;
    const fault = faultAtByte(text, Number(offset), cause);
    return CELL_MARK.test(text) && MAGIC.test(text.split('\n')[fault.line - 1] ?? '') ? undefined : fault;
  }
}
