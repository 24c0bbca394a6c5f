import { clip } from '@farhand/protocol';
import { constants } from 'node:fs';
import { join } from 'node:path';
import { fileError } from '../files/file-errors.js';
import { requireUnlocked } from '../files/open-file.js';
import { access } from '../files/quick-fs.js';
import { type Draft, sameFile } from './draft.js';
import { type Entry, type HardLinks, bytesOf, contentOf, sameContent, sameEntry } from './entry.js';
import { twinsInProject } from './hard-links.js';
import { type FileStep, foldersAbove } from './transaction/steps.js';

/** The transaction that makes a draft real. Each step is fenced by what the draft saw. */
export async function stepsOf(draft: Draft): Promise<FileStep[]> {
  const changes = draft.changes();
  const filled = new Set(changes.flatMap(({ path, to, after }) => (after ? (to ?? path) : [])));
  const folders = new Set([...filled].flatMap(foldersAbove));
  // A file whose name becomes a folder, or whose folder becomes a file, has to be out of the way before any move.
  const canMove = (from: string): boolean => !folders.has(from) && !foldersAbove(from).some((path) => filled.has(path));

  const steps: FileStep[] = [];
  const writtenInodes = new Map<string, string>();
  for (const { path, to, before, after } of changes) {
    const { stamp: seen = null, hardLinks } = draft.find(path)?.original ?? {};
    if (to !== undefined && sameEntry(before, after) && canMove(path)) {
      steps.push({ kind: 'rename', path, to, seen });
      continue;
    }
    if (to !== undefined || !after) steps.push({ kind: 'delete', path, seen });
    if (!after) continue;

    const target = to === undefined ? { path, seen, replaces: before?.sha256 } : { path: to, seen: null };
    if (after.link) {
      steps.push({ kind: 'link', ...target, target: bytesOf(after, path).toString() });
      continue;
    }
    if (before && !before.link && !sameContent(before, after)) await requireWritable(draft, path, before);
    if (hardLinks) {
      const twin = writtenInodes.get(hardLinks.inode);
      if (twin !== undefined) throw sameFile(twin, path);
      writtenInodes.set(hardLinks.inode, path);
    }
    const inPlace = hardLinks && (await keepsHardLinks(draft, path, hardLinks, to === undefined));
    const content = contentOf(after, path);
    steps.push({ kind: 'write', ...target, content, mode: after.mode, executable: after.executable, inPlace });
  }
  return steps;
}

async function requireWritable({ project }: Draft, path: string, { mode = 0 }: Entry): Promise<void> {
  requireUnlocked(mode, path);
  await access(join(project.root, path), constants.W_OK).catch((error: unknown) => {
    throw fileError(error, path);
  });
}

/** Decides whether a write goes through to the file's other names, and tells the caller either way. */
async function keepsHardLinks(draft: Draft, path: string, links: HardLinks, staysPut: boolean): Promise<boolean> {
  const twins = staysPut ? await twinsInProject(draft.project, path, links) : undefined;
  const keeps = twins?.map((twin) => draft.find(twin)).every((slot) => sameEntry(slot?.entry, slot?.original.entry));
  draft.warnings.push(
    twins && keeps
      ? `${path} is a hard link, so this also changes ${clip(twins.join(', '), 200)}.`
      : `${path} is split from its hard links, which may lie outside the project: they keep the old content.`,
  );
  return keeps ?? false;
}
