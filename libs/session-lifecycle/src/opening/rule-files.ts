import { type TextRange, readFiles } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import {
  type ContextProvider,
  ContextSource,
  type ProjectHandle,
  type ToolCall,
  requireScopes,
} from '@farhand/tooling';
import { Injectable } from '@nestjs/common';

const PATHS = ['AGENTS.md', 'agents.md', 'CLAUDE.md', '.codex/AGENTS.md', '.github/copilot-instructions.md'];
const MAX_LINES = 400;
/** Left for the paths and flags around the texts. */
const FRAME_BYTES = 1024;

interface RuleFile {
  path: string;
  range?: TextRange;
  /** Why a file that is there could not be read. */
  problem?: string;
}

/** The files in which a project tells agents how to work. Their text is the context `project.instructions`. */
@Injectable()
@ContextSource('project.instructions')
export class RuleFiles implements ContextProvider {
  constructor(private readonly hub: RunnerHub) {}

  async list(
    project: ProjectHandle,
    signal: AbortSignal,
  ): Promise<{ path: string; fingerprint?: string; problem?: string }[]> {
    const files = await this.read(project, PATHS, 1, 16 * 1024, signal);
    return files.map(({ path, range, problem }) => ({ path, fingerprint: range?.read_revision, problem }));
  }

  async provide({ principal, project, signal }: ToolCall, maxBytes: number): Promise<unknown> {
    requireScopes(principal, ['project:read']);
    if (!project) return { unavailable: 'This call names no project.' };
    const paths = (await this.list(project, signal)).map(({ path }) => path);
    const files = await this.read(project, paths, MAX_LINES, Math.max(1, maxBytes - FRAME_BYTES), signal);
    return {
      sources: files.map(({ path, range, problem }) => ({
        path,
        problem,
        continues_at_line: range?.has_more && range.end_line + (range.line_cut ? 0 : 1),
        text: range?.text,
      })),
    };
  }

  /** One file under two names, by a link or a file system that ignores case, is given once. */
  private async read(
    project: ProjectHandle,
    paths: string[],
    limit: number,
    maxBytes: number,
    signal: AbortSignal,
  ): Promise<RuleFile[]> {
    const { items } = await this.hub.call(
      project,
      readFiles,
      { items: paths.map((path) => ({ path, limit })), maxBytes },
      signal,
    );
    return items
      .filter(({ reason_code }) => reason_code !== 'not_found' && reason_code !== 'not_directory')
      .filter(
        ({ output }, at, all) =>
          !output || all.findIndex((other) => other.output?.read_revision === output.read_revision) === at,
      )
      .map(({ path, output, reason_code }) => ({ path, range: output, problem: reason_code }));
  }
}
