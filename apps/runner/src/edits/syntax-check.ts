import { LruCache, type SourceProblem, clip, oneLine } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { encodingOf } from '../files/encoding.js';
import { textOf } from '../masking/masked-lines.js';
import { deadline } from '../pacing/time-limits.js';
import { ProjectMasks } from '../programs/masks/project-masks.js';
import type { Project } from '../projects/project.js';
import type { Rewrite, Version } from '../syntax/new-fault.js';
import { parserFor } from '../syntax/parsers.js';
import { SyntaxThread } from '../syntax/syntax-thread.js';
import type { DraftChange } from './draft.js';
import type { Entry } from './entry.js';

export const MAX_NEW_ERRORS = 10;
const BUDGET_MS = 3000;
const MAX_SOURCE_BYTES = 512 * 1024;
/** JSON parses many times faster, and notebooks are large. */
const MAX_JSON_BYTES = 8 * 1024 * 1024;
const MAX_MESSAGE_LENGTH = 200;
const REMEMBERED_FILES = 256;

export interface SyntaxFindings {
  errors: SourceProblem[];
  warnings: string[];
}

/** Finds the files whose syntax an edit broke, with no language server and no toolchain. */
@Injectable()
export class SyntaxCheck {
  private readonly thread = new SyntaxThread();
  /** The contents that were reported as broken, by SHA-256. Silence after a failed repair would pass for success. */
  private readonly reported = new LruCache<true>(REMEMBERED_FILES);

  constructor(private readonly masks: ProjectMasks) {}

  /** Never rejects: a file that cannot be judged in time is left out. */
  async check(project: Project, changes: DraftChange[]): Promise<SyntaxFindings> {
    const found: SyntaxFindings = { errors: [], warnings: [] };
    let signal: AbortSignal | undefined;
    for (const change of changes) {
      const rewrite = rewriteOf(change);
      if (!rewrite) continue;
      signal ??= deadline(BUDGET_MS);
      const wasReported = change.before && this.reported.get(change.before.sha256);
      const judged = wasReported ? { after: rewrite.after } : rewrite;
      const problem = await this.problemIn(project, judged, signal).catch(() => undefined);
      if (problem && change.after) this.reported.set(change.after.sha256, true);
      if (problem && wasReported)
        found.warnings.push(`${problem.path} still does not parse. Line ${problem.line}: ${problem.message}`);
      else if (problem) found.errors.push(problem);
      if (signal.aborted || found.errors.length + found.warnings.length === MAX_NEW_ERRORS) break;
    }
    return found;
  }

  private async problemIn(project: Project, rewrite: Rewrite, signal: AbortSignal): Promise<SourceProblem | undefined> {
    const fault = await this.thread.newFault(rewrite, signal);
    if (!fault) return undefined;
    // A parser may quote the text at which it stopped.
    const cause = (await this.masks.inFiles(project)).apply(fault.cause);
    const { line, column = 1 } = fault;
    return {
      path: rewrite.after.path,
      line,
      column,
      code: 'syntax',
      message: clip(oneLine(cause), MAX_MESSAGE_LENGTH),
    };
  }
}

function rewriteOf(change: DraftChange): Rewrite | undefined {
  const path = change.to ?? change.path;
  const after = parserFor(path) && versionOf(path, change.after);
  if (!after || !change.before) return after && { after };
  const before = versionOf(change.path, change.before);
  return before && { before, after };
}

function versionOf(path: string, entry: Entry | undefined): Version | undefined {
  const most = /\.(json|ipynb)$/i.test(path) ? MAX_JSON_BYTES : MAX_SOURCE_BYTES;
  if (!entry?.bytes || entry.link || entry.bytes.length > most || !encodingOf(entry.bytes)) return undefined;
  // Bytes of another encoding are letters, wherever they stand.
  return { path, text: textOf(entry.bytes).replaceAll('\r\n', '\n').replaceAll('\ufffd', 'x') };
}
