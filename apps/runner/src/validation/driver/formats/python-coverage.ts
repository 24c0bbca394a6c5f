import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type StepContext, jsonLine, readReport } from './format.js';
import { COVERAGE_FILE, measurer } from './python-measurer.js';

interface Note {
  path?: string;
  ran?: number;
  /** The lines with code of each statement. */
  statements?: number[][];
  /** Another tool took over, so lines may have run unseen. */
  lost?: boolean;
}

function measured({ step }: StepContext): string[] {
  return step.measure?.filter((path) => path.endsWith('.py')) ?? [];
}

export async function prepareCoverage(context: StepContext): Promise<void> {
  const files = measured(context).map((path) => join(context.found.root, path));
  if (files.length > 0) await writeFile(join(context.reports, 'sitecustomize.py'), measurer(files));
}

/** `elsewhere` are files of which the tests loaded a copy, whose lines were not watched. */
export async function readCoverage(context: StepContext, elsewhere: Set<string>): Promise<void> {
  const { reports, found } = context;
  const paths = measured(context);
  if (paths.length === 0) return;
  const ran = new Set<string>();
  const statements = new Map<string | undefined, number[][]>();
  for (const text of (await readReport(join(reports, COVERAGE_FILE)).catch(() => '')).split('\n')) {
    const note: Note = jsonLine(text) ?? {};
    if (note.lost) return;
    if (note.statements) statements.set(note.path, note.statements);
    else ran.add(`${note.path ?? ''}:${note.ran ?? ''}`);
  }
  for (const path of paths) {
    const file = join(found.root, path);
    const unrun = statements.get(file)?.filter((lines) => !lines.some((line) => ran.has(`${file}:${line}`)));
    if (unrun && !elsewhere.has(file))
      found.unrun(
        path,
        unrun.flat().sort((a, b) => a - b),
      );
  }
}
