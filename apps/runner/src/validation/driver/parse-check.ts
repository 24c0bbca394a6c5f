import { isUtf8 } from 'node:buffer';
import { lstat, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { jsonFileFault, tomlFault, yamlFault } from '../../syntax/data.js';
import { SAMPLES, isTemplate } from '../../syntax/exemptions.js';
import type { Fault } from '../../syntax/fault.js';
import { SCRIPT_FILE } from '../../syntax/script-tokens.js';
import { scriptFault } from '../../syntax/script.js';
import type { StepContext } from './formats/format.js';
import { type Step, manifestText } from './plan.js';
import { goFault, isTypeScript, pythonFaults, rustFault, shellFault } from './toolchain-parsers.js';

const MAX_BYTES = 2 * 1024 * 1024;

/** Reports each file of the step's `parse` that is not well-formed, as an error with the code `syntax`. */
export async function checkSyntax({ step, found, log }: StepContext): Promise<void> {
  const reported = new Set(found.details.errors.map(({ path }) => path));
  const report = (path: string, text: string, fault: Fault | null | undefined): void => {
    if (!fault || isTemplate(path, text)) return;
    const place = { path: join(found.root, path), line: fault.line };
    log(found.diagnostic({ severity: 'error', code: 'syntax', ...place, message: fault.cause }));
  };

  const python: { path: string; text: string; minor: number }[] = [];
  for (const path of step.parse ?? []) {
    const text = reported.has(path) || SAMPLES.test(path) ? undefined : await textOf(join(found.root, path));
    if (text === undefined) continue;
    if (/\.pyi?$/.test(path) || /^#!.*\bpython3/.test(text))
      python.push({ path, text, minor: await leastPython(found.root, dirname(path)) });
    // A parser that gives up, as on very deep nesting, has found nothing.
    else report(path, text, await faultOf(path, text, step).catch(() => undefined));
  }
  if (python.length === 0) return;
  const sources = python.map(({ text, minor }): [string, number] => [text, minor]);
  const faults = pythonFaults(sources, step);
  for (const [at, { path, text }] of python.entries()) report(path, text, faults[at]);
}

async function faultOf(path: string, text: string, step: Step): Promise<Fault | undefined> {
  if (SCRIPT_FILE.test(path))
    return scriptFault(text, path, () => /tsx?$/.test(path) && isTypeScript(text, path, step));
  if (/\.jsonc?$/.test(path)) return jsonFileFault(text, path);
  if (/\.ya?ml$/.test(path)) return yamlFault(text);
  if (path.endsWith('.toml')) return tomlFault(text);
  if (path.endsWith('.go')) return goFault(text, step);
  if (path.endsWith('.rs')) return rustFault(text, step);
  const isShell = text.startsWith('#!') ? /^#!.*[/ ](ba|da)?sh(\s|$)/.test(text) : /\.(ba)?sh$/.test(path);
  return isShell ? shellFault(text, step) : undefined;
}

async function textOf(file: string): Promise<string | undefined> {
  const stats = await lstat(file).catch(() => undefined);
  const bytes = stats?.isFile() && stats.size <= MAX_BYTES ? await readFile(file).catch(() => undefined) : undefined;
  return bytes && isUtf8(bytes) && !bytes.includes(0) ? manifestText(bytes) : undefined;
}

/** An older Python than the project asks for would refuse its newer syntax. */
async function leastPython(root: string, dir: string): Promise<number> {
  const texts = await Promise.all(['.python-version', 'pyproject.toml'].map((name) => textOf(join(root, dir, name))));
  const [, minor] = /^(?:(?:requires-)?python *= *["'][>=~^ ]*)?3\.(\d+)/m.exec(texts.join('\n')) ?? [];
  return minor ? Number(minor) : dir === '.' ? 0 : leastPython(root, dirname(dir));
}
