import { DomainError, type InputOf, type OutputOf, isGenerated, outlineRange, unlessEmpty } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { Handles, type ProjectRequest } from '../../connection/handles.js';
import { isCode } from '../../files/file-kinds.js';
import type { Change } from '../../git/changes.js';
import { ProjectMasks } from '../../programs/masks/project-masks.js';
import type { Project } from '../../projects/project.js';
import { Comparisons, requireCommit } from './comparisons.js';
import { maskDiff, sidesOf } from './mask-diff.js';
import { MAX_OUTLINED_FILES, outlineOf } from './outline.js';
import { patches } from './patches.js';
import { symbolsIn } from './symbols.js';

/** A file with more changed lines was rewritten, and a few of its symbols would say little. */
const MAX_LINES_FOR_SYMBOLS = 2000;

@Injectable()
export class OutlineHandler {
  constructor(
    private readonly comparisons: Comparisons,
    private readonly masks: ProjectMasks,
  ) {}

  @Handles(outlineRange)
  async outline(input: InputOf<typeof outlineRange>, request: ProjectRequest): Promise<OutputOf<typeof outlineRange>> {
    const { git } = await this.comparisons.repository(request);
    const [base, head] = [await requireCommit(git, input.base), await requireCommit(git, input.head)];
    const mergeBase = (await git.attempt(['merge-base', base, head])).stdout.toString().trim();
    if (mergeBase === '')
      throw new DomainError(
        'unknown_commit',
        'Those commits share no ancestor, or the clone is too shallow to hold it.',
        'git_diff_hunks compares them directly.',
      );
    const commits = Number(await git.text(['rev-list', '--count', `${mergeBase}..${head}`]));
    const { changes, hidden } = await this.comparisons.compare({ kind: 'range', base: mergeBase, head }, request);
    const outline = outlineOf(changes.map(({ file }) => file));
    const symbols = await this.symbolsOf(changes.slice(0, MAX_OUTLINED_FILES), request.project);
    for (const file of outline.files) file.symbols = unlessEmpty(symbols.get(file.path) ?? []);
    return { base, head, mergeBase, commits, hidden, outline };
  }

  private async symbolsOf(changes: Change[], project: Project): Promise<Map<string, string[]>> {
    const ofCode = changes.filter(
      ({ file: { path, additions, deletions } }) =>
        isCode(path) && !isGenerated(path) && additions + deletions <= MAX_LINES_FOR_SYMBOLS,
    );
    const masks = await this.masks.inFiles(project, { exact: true });
    const symbols = new Map<string, string[]>();
    for await (const [change, diff] of patches(ofCode))
      symbols.set(change.file.path, symbolsIn(await maskDiff(diff, masks, sidesOf(change))));
    return symbols;
  }
}
