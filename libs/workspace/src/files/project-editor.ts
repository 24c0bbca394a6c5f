import {
  DomainError,
  type EditOutcome,
  type FileChange,
  LineRange,
  type MatchingMode,
  type PatchOutcome,
  applyPatch,
  checkPatch,
  clip,
  editFiles,
  previewEdit,
  type EditPreview,
  type InputOf,
  recovery,
} from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import type { ProjectCall } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { type ChangeArgument, isPositional, toFileChange } from './change-arguments.js';
import { type EditResult, editResult } from './edit-result.js';

const MAX_PATCH_BYTES = 256 * 1024;
const REREAD_MARGIN = 10;

class Previewed extends Error {
  constructor(readonly edit: InputOf<typeof previewEdit>) {
    super();
  }
}

/** Sends every edit tool's work to the runner as the calling session's, and makes its refusals ready to act on. */
@Injectable()
export class ProjectEditor {
  /** Calls whose edit is only to be shown. */
  private readonly previews = new WeakSet<ProjectCall>();

  constructor(private readonly hub: RunnerHub) {}

  /** Runs a tool as far as the edit that it asks for, and gives that edit's diff in place of making it. */
  async preview(call: ProjectCall, run: (call: ProjectCall) => Promise<unknown>): Promise<EditPreview> {
    const rehearsal = { ...call };
    this.previews.add(rehearsal);
    try {
      await run(rehearsal);
      return [];
    } catch (error) {
      if (error instanceof Previewed) return this.hub.call(call.project, previewEdit, error.edit, call.signal);
      throw error;
    }
  }

  async batch(call: ProjectCall, changes: ChangeArgument[], dryRun = false): Promise<EditResult> {
    const blind = changes.find(
      (change) => isPositional(change) && !(change.expected_read_revision ?? change.expected_sha256),
    );
    if (blind) {
      const message = `To edit ${clip(blind.path, 200)} by line or occurrence needs its expected_read_revision.`;
      const details = { path: blind.path };
      throw withReread(new DomainError('read_revision_required', message, 'Read it first.', { details }), call);
    }
    return editResult(await this.change(call, changes.map(toFileChange), dryRun), dryRun);
  }

  async change(call: ProjectCall, changes: FileChange[], dryRun = false): Promise<EditOutcome> {
    if (this.previews.has(call)) throw new Previewed({ changes });
    const request = { changes, dryRun, sessionId: call.evidenceSession?.id };
    return this.hub.call(call.project, editFiles, request, call.signal).catch((error: unknown) => {
      throw withReread(error, call);
    });
  }

  async patch(
    call: ProjectCall,
    patch: string,
    { dryRun = false, matching }: { dryRun?: boolean; matching?: MatchingMode } = {},
  ): Promise<PatchOutcome> {
    if (Buffer.byteLength(patch) > MAX_PATCH_BYTES) {
      throw new DomainError('patch_too_large', `The patch is over ${MAX_PATCH_BYTES / 1024} KiB.`, 'Split it.');
    }
    if (this.previews.has(call)) throw new Previewed({ patch, matching });
    const request = { patch, matching, sessionId: call.evidenceSession?.id };
    return this.hub
      .call(call.project, dryRun ? checkPatch : applyPatch, request, call.signal)
      .catch((error: unknown) => {
        throw withReread(error, call);
      });
  }
}

/** A refusal that names a `path` is one that reading the file would settle. */
function withReread(error: unknown, { selector }: ProjectCall): unknown {
  if (!(error instanceof DomainError) || typeof error.details.path !== 'string') return error;
  const { path, reread, ...details } = error.details;
  const range = LineRange.safeParse(reread).data;
  const start = Math.max((range?.start_line ?? 1) - REREAD_MARGIN, 1);
  const lines = range && { start_line: start, limit: range.end_line + REREAD_MARGIN - start + 1 };
  // An edit is made to a notebook's JSON, and not to its cells.
  const item = { path, ...lines, ...(/\.ipynb$/i.test(path) && { raw: true }) };
  return new DomainError(error.kind, error.message, error.next, {
    stateChanged: error.stateChanged,
    details: { ...details, suggested_call: recovery('read_files', { ...selector, items: [item] }) },
  });
}
