import { type Command, DomainError, clip } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { readFile } from 'node:fs/promises';
import { isAbsolute, posix, relative } from 'node:path';
import { encodingOf } from '../../files/encoding.js';
import { type MaskedLine, maskedLines, textOf } from '../../masking/masked-lines.js';
import type { Masks } from '../../masking/masks.js';
import { MASK } from '../../masking/sighting.js';
import { ProjectMasks } from '../../programs/masks/project-masks.js';
import type { Project } from '../../projects/project.js';
import { smallFileText } from '../../reading/small-file.js';
import type { Draft } from '../draft.js';
import type { Entry } from '../entry.js';
import { MAX_TEXT_BYTES } from '../text/edit-text.js';
import { filesWithLinesLike } from './likely-sources.js';
import { gainedLines, lineCopied, lineLostToMask } from './written-back.js';

const MAX_NAMED_FILES = 200;

interface Source {
  path: string;
  line: MaskedLine;
}

/** Refuses to write a mask where it stands for a real value. The word itself may be written freely. */
@Injectable()
export class MaskGuard {
  constructor(private readonly masks: ProjectMasks) {}

  async checkDraft(draft: Draft): Promise<void> {
    const changes = draft.changes();
    const gaining: { path: string; before: string; after: string; gained: string[] }[] = [];
    for (const { path, before: old, after: fresh } of changes) {
      const after = fresh && fresh.sha256 !== old?.sha256 ? await textIfMasked(fresh) : undefined;
      if (after === undefined) continue;
      const before = old?.bytes ? textOf(old.bytes) : '';
      const gained = gainedLines(before, after);
      if (gained.length > 0) gaining.push({ path, before, after, gained });
    }
    if (gaining.length === 0) return;

    const masks = await this.masks.inOutput(draft.project);
    for (const { path, before, after } of gaining) {
      const line = lineLostToMask(before, maskedLines(before, masks), after);
      if (!line) continue;
      throw refusal(
        { path, line },
        'Leave that text out of your edit, and change only what is beside it. To remove the value, write another placeholder.',
      );
    }
    const removed = changes.flatMap(({ path, after }) => (after ? [] : path));
    const source = await findSource(
      draft.project,
      masks,
      gaining.flatMap(({ gained }) => gained),
      removed,
    );
    if (source) throw refusal(source, 'Copy or move the real text with a command, or write another placeholder.');
  }

  /** Nobody can tell what a command will write, but one that repeats a masked line of a file means the real line. */
  async checkCommand(
    project: Project,
    { command, cwd = '.', stdin = '' }: { command: Command; cwd?: string; stdin?: string },
  ): Promise<void> {
    const parts =
      'argv' in command ? command.argv : 'shell' in command ? [command.shell] : [command.script, ...command.args];
    const text = [...parts, stdin].join('\n');
    if (!text.includes(MASK)) return;
    const words = [...new Set(text.match(/[\p{L}\p{N}_./@+-]{1,300}/gu))];
    // A script may begin with its target, and a long heredoc may end with it.
    const some = words.filter((_, at) => Math.min(at, words.length - 1 - at) < MAX_NAMED_FILES / 2);
    const named = some.map((word) => (isAbsolute(word) ? relative(project.root, word) : posix.join(cwd, word)));
    const source = await findSource(project, await this.masks.inOutput(project), gainedLines('', text), named);
    if (source) throw refusal(source, 'Nothing ran. Leave that text out, and change only what is beside it.');
  }
}

async function findSource(
  project: Project,
  masks: Masks,
  written: string[],
  named: string[],
): Promise<Source | undefined> {
  const sourceAmong = async (paths: string[], isNamed: boolean): Promise<Source | undefined> => {
    for (const path of paths) {
      const line = lineCopied(maskedLines((await smallFileText(project, path)) ?? '', masks), written, isNamed);
      if (line) return { path, line };
    }
    return undefined;
  };
  return (await sourceAmong(named, true)) ?? sourceAmong(await filesWithLinesLike(project, written), false);
}

async function textIfMasked({ link, bytes, file }: Entry): Promise<string | undefined> {
  const content = bytes ?? (file && file.size <= MAX_TEXT_BYTES ? await readFile(file.path) : undefined);
  const encoding = content && !link ? encodingOf(content) : undefined;
  return encoding && content?.includes(encoding.bytesOf(MASK)) ? textOf(content) : undefined;
}

function refusal({ path, line }: Source, next: string): DomainError {
  const cause = `${MASK} here is a mask: line ${line.number} of ${clip(path, 200)} holds a secret value that results do not show.`;
  return new DomainError('invalid_arguments', cause, next);
}
