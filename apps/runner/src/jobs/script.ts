import { type Command, DomainError, type ScriptLanguage, clip, errorMessage } from '@farhand/protocol';
import { existsSync } from 'node:fs';
import { symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { compileFunction } from 'node:vm';
import { findProgram } from '../programs/find-program.js';
import type { JobOrder } from './job-order.js';

interface Runnable {
  interpreter: string[];
  extension: string;
  text: string;
}

/**
 * Writes a script to the job's scratch folder and says how to run it. From there it would find none of the project's
 * modules, so Python is given the working folder and Node the nearest `node_modules`.
 */
export async function writeScript(
  { language, script, args }: Extract<Command, { script: string }>,
  scratch: string,
  [cwd, root]: [string, string],
): Promise<Pick<JobOrder, 'command' | 'pythonPath'>> {
  const { interpreter, extension, text } = await runnable(language, script);
  const file = join(scratch, `script.${extension}`);
  await writeFile(file, text);
  if (language === 'javascript' || language === 'typescript') {
    const modules = [cwd, root].map((folder) => join(folder, 'node_modules')).find((folder) => existsSync(folder));
    if (modules) await symlink(modules, join(scratch, 'node_modules'));
  }
  return { command: { argv: [...interpreter, file, ...args] }, pythonPath: language === 'python' ? cwd : undefined };
}

export async function runnable(language: ScriptLanguage, script: string): Promise<Runnable> {
  const text = script.replace(/^\ufeff/, '');
  switch (language) {
    case 'sh':
    case 'bash':
      return { interpreter: [language], extension: 'sh', text: text.replaceAll('\r\n', '\n') };
    case 'powershell':
      return { interpreter: ['pwsh', '-NoProfile', '-NonInteractive', '-File'], extension: 'ps1', text };
    case 'python':
      return { interpreter: ['python3'], extension: 'py', text };
    case 'javascript': {
      const node = (await findProgram('node')) ? 'node' : process.execPath;
      return { interpreter: [node], extension: isCommonJs(text) ? 'cjs' : 'mjs', text };
    }
    case 'typescript':
      return runnable('javascript', await withoutTypes(text));
  }
}

/** Node's own rule for a file of no declared kind, applied here because older versions lack it. Nothing is run. */
function isCommonJs(text: string): boolean {
  try {
    compileFunction(text.replace(/^#!/, '//'), ['exports', 'require', 'module', '__filename', '__dirname']);
    return true;
  } catch {
    return false;
  }
}

/** Keeps line numbers, so a stack trace fits the script as it was written. */
async function withoutTypes(text: string): Promise<string> {
  const { transform } = await import('sucrase');
  try {
    return transform(text, { transforms: ['typescript'], disableESTransforms: true }).code;
  } catch (error) {
    throw new DomainError('invalid_arguments', `script: ${clip(errorMessage(error), 200)}.`, 'Correct the TypeScript.');
  }
}
