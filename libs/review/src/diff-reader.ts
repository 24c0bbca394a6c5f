import {
  type Comparison,
  type DiffCursor,
  type DiffRequest,
  type DiffResult,
  DomainError,
  continuation,
  jsonBytes,
  readDiff,
  recovery,
} from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import type { ProjectCall } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import type { DiffOutput, PagingArguments } from './diff-schemas.js';
import { ReviewEvidence } from './review-evidence.js';
import { SealedPages } from './revisions/sealed-pages.js';

const MAX_FILES = 200;
/** Room for a result's small fields, and for what a continuation adds to the caller's arguments. */
const FRAME_BYTES = 900;
const MIN_PAGE_BYTES = 1024;

export type DiffScope = Comparison | { kind: 'sealed'; id: string };

interface DiffQuery {
  /** The tool and the arguments that a continuation repeats. */
  tool: string;
  input: PagingArguments & { fold_generated?: boolean };
  scope: DiffScope;
  withText: boolean;
  /** What the tool adds to the result. */
  reservedBytes?: number;
}

/** Delivers one page of a diff, and records it as the session's review. */
@Injectable()
export class DiffReader {
  constructor(
    private readonly hub: RunnerHub,
    private readonly evidence: ReviewEvidence,
    private readonly sealed: SealedPages,
  ) {}

  async read(call: ProjectCall, query: DiffQuery): Promise<{ output: DiffOutput; result: DiffResult }> {
    const { continuation: token, ...given } = query.input;
    // `_wc.record` is not among the arguments, yet later pages must count for the same session.
    const session = call.evidenceSession && { session_id: call.evidenceSession.id };
    const firstPage = { ...session, ...call.selector, ...given };
    const budget = (given.max_page_bytes ?? call.maxResultBytes) - (query.reservedBytes ?? 0);
    const request: DiffRequest = {
      paths: given.paths ?? [],
      withText: query.withText,
      maxBytes: Math.max(budget - FRAME_BYTES - jsonBytes(firstPage), MIN_PAGE_BYTES),
      maxFiles: MAX_FILES,
      maxHunks: given.max_hunks,
      maxHunkLines: given.max_hunk_lines,
      from: token === undefined ? undefined : cursorOf(token),
    };
    const result = await this.fetch(call, query, request).catch((error: unknown) => {
      if (error instanceof DomainError && error.kind === 'snapshot_changed') {
        error.details.suggested_call = recovery(query.tool, firstPage);
      }
      throw error;
    });
    const { next } = result;
    const more =
      next && continuation(query.tool, { ...firstPage, continuation: `${next.snapshot}.${next.file}.${next.offset}` });
    return { output: { ...present(result, request), has_more: more && true, continuation: more }, result };
  }

  private async fetch(call: ProjectCall, { scope, input }: DiffQuery, request: DiffRequest): Promise<DiffResult> {
    if (scope.kind === 'sealed') return this.sealed.page(call.project, scope.id, request);
    const reviewFor = call.evidenceSession?.closed === false ? call.evidenceSession.id : undefined;
    const result = await this.hub.call(
      call.project,
      readDiff,
      { ...request, comparison: scope, reviewFor, foldsGenerated: input.fold_generated ? 'all' : 'unnamed' },
      call.signal,
    );
    const { fingerprint, reviewed } = result;
    if (reviewFor && fingerprint && reviewed.length > 0 && call.isAwaited() && !call.inCell) {
      await this.evidence.record(reviewFor, fingerprint, reviewed);
    }
    return result;
  }
}

/** The comparison with the start of the call's session. */
export function sinceSessionStart({ evidenceSession, session = evidenceSession }: ProjectCall): Comparison {
  if (session) return { kind: 'session', sessionId: session.id };
  throw new DomainError('invalid_arguments', "A session's changes need a session.", 'Add session_id.');
}

function present(result: DiffResult, { from, withText, paths }: DiffRequest): DiffOutput {
  const { total } = result;
  const selectsNothing = total === 0 && paths.length > 0;
  const caveat =
    result.caveat ?? (selectsNothing ? 'No changed file is at or under paths, which take no globs.' : undefined);
  const diff = result.sections.map(({ text }) => text).join('') || undefined;
  if (from && withText) return { warning: caveat, diff };
  return {
    diff_stat: total > 1 ? `${total} files, +${result.additions} -${result.deletions}` : undefined,
    secret_files_hidden: result.hidden || undefined,
    files: result.files.map((file) => ({
      ...file,
      additions: file.additions || undefined,
      deletions: file.deletions || undefined,
    })),
    files_omitted: total - (from?.file ?? 0) - result.files.length || undefined,
    warning: caveat,
    diff,
  };
}

function cursorOf(token: string): DiffCursor {
  const [, snapshot, file, offset] = /^([\w-]+)\.(\d{1,9})\.(\d{1,12})$/.exec(token) ?? [];
  if (snapshot !== undefined) return { snapshot, file: Number(file), offset: Number(offset) };
  throw new DomainError(
    'invalid_arguments',
    'That is not a continuation.',
    'Send the one from the last page, or none.',
  );
}
