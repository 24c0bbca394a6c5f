import type { StepFindings } from '../findings.js';
import { cargoEnvironment, forgetBuilds, forgetSharedBuilds } from './cargo-caches.js';
import { type Format, jsonLine } from './format.js';
import { Libtest } from './libtest.js';
import { noteUnbuilt } from './unbuilt.js';

/** Cargo's own. A test may print JSON with a `reason` too. */
const REASONS = /^(compiler-|build-|future-incompat)/;

interface CargoMessage {
  reason?: string;
  package_id?: string;
  filenames?: string[];
  message?: {
    level: string;
    message: string;
    rendered: string | null;
    code: { code: string } | null;
    spans: { file_name: string; line_start: number; column_start: number; is_primary: boolean }[];
  };
}

export const cargo: Format = {
  missing:
    /^error: (no such command|.* is not installed|rustup could not choose)|offline mode \((via `)?--offline|--offline was specified|--locked was passed/,

  async prepare(context) {
    const { step, found } = context;
    if (step.check.action === 'format_check') return {};
    await forgetBuilds(context, step.cwd, 'crate');
    return cargoEnvironment(step.cwd, found.root);
  },

  read(context) {
    const { step, found } = context;
    const tests = new Libtest(step, found);
    const depFiles = new Set<string>();
    return {
      line(text) {
        const json: CargoMessage | undefined = jsonLine(text);
        if (json?.reason === 'compiler-artifact') for (const file of depFilesOf(json)) depFiles.add(file);
        if (json && REASONS.test(json.reason ?? '')) return compilerMessage(json, found);
        const [, path, line] = /^Diff in (.+?)(?::| at line )(\d+):$/.exec(text) ?? [];
        if (path) found.diagnostic({ severity: 'error', path, line: Number(line), message: 'Not formatted' });
        tests.line(text);
        return text;
      },
      async finish() {
        tests.endTarget();
        if (found.errors === 0) await noteUnbuilt(context, /(^|\/)src\/.*\.rs$/, [...depFiles]);
        await forgetSharedBuilds(context);
      },
    };
  },
};

/** Each lies beside its artifact, with or without a library's prefix. */
function depFilesOf({ package_id: id = '', filenames = [] }: CargoMessage): string[] {
  const files = id.includes('path+file:') ? filenames.map((name) => `${name.replace(/\.\w+$/, '')}.d`) : [];
  return files.flatMap((file) => [file, file.replace(/\/lib([^/]+)$/, '/$1')]);
}

function compilerMessage({ message: compiler }: CargoMessage, found: StepFindings): string | undefined {
  if (!compiler?.rendered) return undefined;
  const { level, message, rendered, code, spans } = compiler;
  const span = spans.find(({ is_primary }) => is_primary);
  const isTally = !span && /^aborting due to|warnings? emitted$/.test(message);
  if ((level === 'error' || level === 'warning') && !isTally) {
    const place = { path: span?.file_name, line: span?.line_start, column: span?.column_start };
    found.diagnostic({ severity: level, ...place, code: code?.code, message }, rendered);
  }
  return rendered.trimEnd();
}
