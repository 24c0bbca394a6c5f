import { DomainError, type InputOf, type OutputOf, clip, renameSymbol } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import type { TextDocumentPositionParams } from 'vscode-languageserver-protocol';
import { Handles, type ProjectRequest } from '../../connection/handles.js';
import type { Draft } from '../../edits/draft.js';
import { Editor } from '../../edits/editor.js';
import { revisionOf, staleRevision } from '../../files/revision.js';
import type { Masks } from '../../masking/masks.js';
import { type Scan, changesBetween, isDependency, scanProject } from '../disk-scan.js';
import { Questions } from '../handlers/questions.js';
import { type Inquiry, positionIn } from '../inquiry.js';
import { offsetOfPlace } from '../place.js';
import type { Language } from '../languages/language.js';
import { filesMentioning } from '../mentions.js';
import { ServerRefusal } from '../server/connection.js';
import type { Source } from '../source.js';
import { planRename } from './plan-rename.js';
import { type RenameStep, missedSteps, renameRefused, stepsOf } from './rename-steps.js';

type Input = InputOf<typeof renameSymbol>;
type Renamed = OutputOf<typeof renameSymbol>;

interface Proposal {
  oldName: string;
  steps: RenameStep[];
  language: Language;
  /** The disk as the server saw it. */
  scan: Scan;
  /** The files that held the old name. */
  mentions: string[];
  hidesSource: boolean;
}

@Injectable()
export class RenameHandler {
  constructor(
    private readonly questions: Questions,
    private readonly editor: Editor,
  ) {}

  @Handles(renameSymbol)
  async rename(input: Input, request: ProjectRequest): Promise<Renamed> {
    const { project, signal } = request;
    const proposal = await this.questions.aboutFile(input, request, (inquiry, source, masks) =>
      propose(inquiry, source, input, masks),
    );
    const { steps, oldName, scan, language, mentions, hidesSource, doubt } = proposal;

    const plan = async (draft: Draft): Promise<Omit<Renamed, 'warnings'>> => {
      const { sha256 } = draft.existing(await draft.file(input.path));
      if ((input.revision ?? revisionOf(sha256)) !== revisionOf(sha256)) throw staleRevision(input.path);
      const files = await planRename(draft, language, steps);
      // The draft has read the files, so this shows that it holds what the server saw, and that no use has appeared.
      const [moved] = changesBetween(scan, await scanProject(project, language, scan));
      if (moved) {
        const message = `${clip(moved.path, 200)} changed while the rename was worked out.`;
        throw new DomainError('stale_file_revision', message, 'Check the position, and call again.');
      }
      if (doubt) draft.warnings.push(`It may be incomplete: ${doubt}`);
      if (hidesSource) draft.warnings.push('Source files that the secrets policy hides were not searched.');
      const stillMentionedIn = mentions.flatMap((path) => {
        const file = files.find((edited) => edited.path === path);
        const bytes = file && draft.find(file.to_path ?? path)?.entry?.bytes;
        return !bytes || holdsWord(bytes.toString(), oldName) ? (file?.to_path ?? path) : [];
      });
      const edits = steps.reduce((sum, step) => sum + ('edits' in step ? step.edits.length : 0), 0);
      return { files, oldName, edits, stillMentionedIn };
    };
    signal.throwIfAborted();
    return input.dryRun ? this.editor.rehearse(project, plan) : this.editor.commit(project, input.sessionId, plan);
  }
}

async function propose(
  inquiry: Inquiry,
  source: Source,
  { newName, ...place }: Input,
  masks: Masks,
): Promise<Proposal> {
  const { project, server, signal } = inquiry;
  const { language, scan } = server;
  const offset = offsetOfPlace(source, place, masks);
  const oldName = source.wordAt(offset);
  if (oldName === '') {
    const { line, column } = source.pointAt(offset);
    throw renameRefused(`No name is at ${line}:${column}.`, 'Give the name as symbol.');
  }
  if (oldName === newName) throw renameRefused(`It is already called ${newName}.`, 'Give another new_name.');
  // Some servers write whatever they are given.
  if (language.identifier?.test(newName) === false)
    throw renameRefused(`${JSON.stringify(newName)} is not a ${language.name} identifier.`, 'Give another new_name.');

  const mentions = await filesMentioning(project, language, [oldName], 'word', signal);
  await language.load?.(inquiry, mentions);
  try {
    const at = await declarationOf(inquiry, source, offset);
    const steps = await stepsOf(inquiry, await inquiry.request('textDocument/rename', { ...at, newName }));
    if (steps.length > 0 && language.renamesOnlyIncluded)
      steps.push(...(await missedSteps(inquiry, steps, at, oldName, newName)));
    if (steps.length > 0) return { steps, oldName, scan, language, mentions, hidesSource: server.blanked.length > 0 };
  } catch (error) {
    if (!(error instanceof ServerRefusal) || error.isPassing) throw error;
    throw renameRefused(
      `The ${language.name} server will not rename ${oldName}: ${server.presentable(error.message, 400)}`,
    );
  }
  throw renameRefused(
    `${oldName} is not a symbol that this project defines, or the ${language.name} server cannot rename it.`,
  );
}

/** Asked at a use of an imported name, TypeScript would only give the import an alias. */
async function declarationOf(inquiry: Inquiry, source: Source, offset: number): Promise<TextDocumentPositionParams> {
  const use = positionIn(source, offset);
  const [first] = await inquiry.definitionsIfKnown(use);
  if (!first) return use;
  const { path } = await inquiry.destinationOf(first.uri);
  if (path === undefined || path === source.path || isDependency(path)) return use;
  const declaring = await inquiry.sourceFor(path, [first.range.start]);
  const start = declaring?.offsetOf(first.range.start) ?? 0;
  if (declaring?.wordAt(start) !== source.wordAt(offset)) return use;
  inquiry.server.documents.show(path, declaring.text);
  return positionIn(declaring, start);
}

function holdsWord(text: string, word: string): boolean {
  return text.split(/[^\p{ID_Continue}$]+/u).includes(word);
}
