import { DomainError, RevisionFile, clip, totalsOf } from '@farhand/protocol';
import type { FileTextView, RevisionFileView, RevisionFiles } from '@farhand/view-models';
import { Injectable } from '@nestjs/common';
import { setImmediate } from 'node:timers/promises';
import { type FileVersion, formatHunks, hunksBetween } from './interdiff.js';
import { RevisionTexts } from './revision-texts.js';
import { Revision } from './revision.entity.js';

const FIRST_TEXTS_BYTES = 2 * 1024 * 1024;

interface Shown {
  file: RevisionFileView;
  text: FileTextView;
}

/** A revision's files as a person reads them: against the session's start, or against an earlier revision. */
@Injectable()
export class RevisionReader {
  constructor(private readonly texts: RevisionTexts) {}

  async files(revision: Revision, since?: Revision): Promise<RevisionFiles> {
    const { secretFiles, ...changes } = revision.changes;
    const all = await this.shown(revision, since, () => true);
    const files = all.map(({ file }) => file);
    let room = FIRST_TEXTS_BYTES;
    const first = all.filter(
      ({ file, text }) => !file.generated && text.diff.length <= room && (room -= text.diff.length) >= 0,
    );
    return {
      ...(since ? totalsOf(files) : changes),
      files,
      secret_files: secretFiles,
      texts: first.map(({ file, text }) => [file.path, text]),
    };
  }

  async text(revision: Revision, since: Revision | undefined, path: string): Promise<FileTextView> {
    const [found] = await this.shown(revision, since, (file) => file.path === path);
    if (!found) throw new DomainError('not_found', `${clip(path, 200)} is not among the changes.`, 'Reload the page.');
    return found.text;
  }

  /** The whole file after the change. */
  async content(revision: Revision, path: string): Promise<string> {
    const content = (await this.versions(revision, (file) => file.path === path)).get(path)?.text?.content;
    if (content === undefined)
      throw new DomainError('not_found', 'No more of this file was kept.', 'Open it in the folder.');
    return content;
  }

  /** By path. */
  async versions(
    { sessionId, changes }: Revision,
    isWanted: (file: RevisionFile) => boolean,
  ): Promise<Map<string, FileVersion>> {
    const files = changes.files.filter(isWanted);
    const texts = await this.texts.ofFiles(sessionId, files);
    return new Map(files.map((file) => [file.path, { file, text: texts.get(file.key) }]));
  }

  private async shown(
    revision: Revision,
    since: Revision | undefined,
    isWanted: (file: RevisionFile) => boolean,
  ): Promise<Shown[]> {
    if (!since) return [...(await this.versions(revision, isWanted)).values()].map(whole);
    const notIn = (other: Revision): Parameters<typeof this.versions>[1] => {
      const keys = new Set(other.changes.files.map(({ key }) => key));
      return (file) => isWanted(file) && !keys.has(file.key);
    };
    const [earlier, later] = await Promise.all([
      this.versions(since, notIn(revision)),
      this.versions(revision, notIn(since)),
    ]);
    const shown: Shown[] = [];
    for (const [path, either] of new Map([...earlier, ...later])) {
      shown.push(between(earlier.get(path), later.get(path), either));
      // Other requests must not wait for hundreds of comparisons.
      await setImmediate();
    }
    return shown.sort(
      (a, b) =>
        Number(a.file.generated ?? false) - Number(b.file.generated ?? false) || (a.file.path < b.file.path ? -1 : 1),
    );
  }
}

function whole({ file, text }: FileVersion): Shown {
  if (!text)
    return { file, text: { diff: '', notice: 'The revision was too large to keep this diff. Read it in the folder.' } };
  return {
    file,
    text: {
      diff: text.diff,
      notice: text.isCut ? 'This is only the start: the diff was too long to keep whole.' : undefined,
    },
  };
}

function between(earlier: FileVersion | undefined, later: FileVersion | undefined, either: FileVersion): Shown {
  if (!earlier) return whole(either);
  const hunks = hunksBetween(earlier, later);
  if (!hunks && later)
    return {
      file: later.file,
      text: {
        notice: 'It changed again. This is its whole change since the session began.',
        diff: later.text?.diff ?? '',
      },
    };
  const lines = hunks?.flatMap((hunk) => hunk.lines) ?? [];
  const count = (sign: string): number => lines.filter((line) => line.startsWith(sign)).length;
  const was = earlier.file.status;
  const isGone = later ? later.file.status === 'deleted' : was === 'added' || was === 'renamed';
  const status = isGone ? 'deleted' : was === 'deleted' ? 'added' : 'modified';
  return {
    file: { ...either.file, from: undefined, status, additions: count('+'), deletions: count('-') },
    text: {
      diff: formatHunks(hunks ?? []),
      notice: later ? undefined : 'It is back as it was when the session began.',
    },
  };
}
