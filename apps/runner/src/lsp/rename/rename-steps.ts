import { DomainError, clip } from '@farhand/protocol';
import type { TextDocumentPositionParams, TextEdit, WorkspaceEdit } from 'vscode-languageserver-protocol';
import { isDependency } from '../disk-scan.js';
import type { Inquiry } from '../inquiry.js';

const MAX_FILES = 1000;

/** Paths are project-relative. Each step meets the files as the earlier ones left them. */
export type RenameStep = { path: string; edits: TextEdit[] } | { path: string; to: string };

/** A server's rename as steps inside the project. One that reaches anywhere else is refused whole. */
export async function stepsOf(inquiry: Inquiry, edit: WorkspaceEdit | null): Promise<RenameStep[]> {
  const changes =
    edit?.documentChanges ??
    Object.entries(edit?.changes ?? {}).map(([uri, edits]) => ({ textDocument: { uri }, edits }));
  if (changes.length > MAX_FILES)
    throw new DomainError('too_large', `The rename touches over ${MAX_FILES} files.`, 'Use a command.');
  const steps: RenameStep[] = [];
  for (const change of changes) {
    if ('edits' in change) {
      const path = await ownPath(inquiry, change.textDocument.uri);
      // The other kind, a snippet, is sent only to a client that asks for it.
      const edits = change.edits as TextEdit[];
      const starts = edits.map(({ range }) => range.start);
      await inquiry.sourceFor(path, starts);
      if (edits.length > 0) steps.push({ path, edits });
    } else if (change.kind === 'rename') {
      steps.push({ path: await ownPath(inquiry, change.oldUri), to: await ownPath(inquiry, change.newUri) });
    } else throw renameRefused(`The rename would ${change.kind} a file.`);
  }
  return steps;
}

/** Replaces the name where it is a reference in a file that `steps` do not touch. */
export async function missedSteps(
  inquiry: Inquiry,
  steps: RenameStep[],
  at: TextDocumentPositionParams,
  oldName: string,
  newText: string,
): Promise<RenameStep[]> {
  const references = await inquiry.request('textDocument/references', { ...at, context: { includeDeclaration: true } });
  const missed = new Map<string, TextEdit[]>();
  for (const { uri, range } of references ?? []) {
    const { path } = await inquiry.destinationOf(uri);
    if (path === undefined || isDependency(path) || steps.some((step) => step.path === path)) continue;
    const source = await inquiry.sourceFor(path, [range.start]);
    if (source?.text.slice(source.offsetOf(range.start), source.offsetOf(range.end)) === oldName)
      missed.set(path, [...(missed.get(path) ?? []), { range, newText }]);
  }
  return [...missed].map(([path, edits]) => ({ path, edits }));
}

export function renameRefused(message: string, next = 'Use find_references and edit_project_files.'): DomainError {
  return new DomainError('rename_refused', message, next);
}

async function ownPath(inquiry: Inquiry, uri: string): Promise<string> {
  const { path, outside } = await inquiry.destinationOf(uri);
  if (path === undefined)
    throw renameRefused(
      `The rename would change ${outside === undefined ? 'a secret file' : 'a file outside the project'}.`,
    );
  if (isDependency(path)) throw renameRefused(`The rename would change an installed package: ${clip(path, 200)}.`);
  return path;
}
