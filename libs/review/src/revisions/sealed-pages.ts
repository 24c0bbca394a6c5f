import {
  ChangedFile,
  DiffPage,
  DiffRequest,
  DiffResult,
  DomainError,
  clip,
  isSelected,
  listingFor,
  sha256Url,
  totalsOf,
} from '@farhand/protocol';
import type { ProjectHandle } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { posix } from 'node:path';
import { RevisionTexts } from './revision-texts.js';
import { Revisions } from './revisions.js';

/** Gives tools a revision's diff in pages, as the runner gives a live one. */
@Injectable()
export class SealedPages {
  constructor(
    private readonly revisions: Revisions,
    private readonly texts: RevisionTexts,
  ) {}

  async page(project: ProjectHandle, id: string, request: DiffRequest): Promise<DiffResult> {
    const { sessionId, changes } = await this.revisions.withId(project, id);
    const paths = request.paths.map((path) => posix.normalize(path).replace(/\/$/, ''));
    const snapshot = sha256Url(JSON.stringify([id, paths]), 12);
    if (request.from && request.from.snapshot !== snapshot)
      throw new DomainError(
        'snapshot_changed',
        'That continuation is for another diff.',
        'Start again from the first page.',
      );

    const selected = changes.files.filter((file) => isSelected(file, paths));
    const texts = await this.texts.ofFiles(sessionId, selected);
    const { files, textBytes } = listingFor(
      selected.map((file) => ChangedFile.parse(file)),
      snapshot,
      request,
    );
    const page = new DiffPage({ ...request, maxBytes: textBytes });
    const sections: DiffResult['sections'] = [];
    let { file, offset } = request.from ?? { file: 0, offset: 0 };
    for (const { path, from, key } of selected.slice(file)) {
      const { diff = '' } = texts.get(key) ?? {};
      const { text, reached } = page.take(diff, offset);
      if (text !== '') sections.push({ path, from, text });
      [file, offset] = reached < diff.length ? [file, reached] : [file + 1, 0];
      if (page.isFull) break;
    }

    const cut = selected.filter(({ key }) => texts.get(key)?.isCut ?? true).map(({ path }) => path);
    const { total, additions, deletions } = paths.length > 0 ? totalsOf(selected) : changes;
    return {
      ...{ total, additions, deletions, files, sections },
      hunks: page.hunks,
      next: file < selected.length ? { snapshot, file, offset } : undefined,
      caveat: cut.length > 0 ? `Too long to be sealed whole: ${clip(cut.join(', '), 200)}.` : undefined,
      hidden: 0,
      reviewed: [],
    };
  }
}
