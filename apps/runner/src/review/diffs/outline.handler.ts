import { DomainError, type InputOf, type OutputOf, outlineRange } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { Handles, type ProjectRequest } from '../../connection/handles.js';
import { Comparisons, requireCommit } from './comparisons.js';
import { outlineOf } from './outline.js';

@Injectable()
export class OutlineHandler {
  constructor(private readonly comparisons: Comparisons) {}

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
    return { base, head, mergeBase, commits, hidden, outline: outlineOf(changes.map(({ file }) => file)) };
  }
}
