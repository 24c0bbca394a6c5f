// Each session has a folder in its project's `undo`: its log, the contents that have files of their own, and a mark
// once it is closed.
import type { BigIntStats } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { ifMissing } from '../../files/file-errors.js';
import { readdir, stat, writeFile } from '../../files/quick-fs.js';
import { inBatches } from '../../pacing/batches.js';
import type { Project } from '../../projects/project.js';
import { KeptContents } from './kept-contents.js';

type Owner = Pick<Project, 'stateDir'>;

export function undoFolder({ stateDir }: Owner, sessionId = ''): string {
  return join(stateDir, 'undo', sessionId);
}

export function logIn(folder: string): string {
  return join(folder, 'log');
}

/** Format 1 kept a log as one JSON text. */
export function olderLogIn(folder: string): string {
  return join(folder, 'log.json');
}

export async function statLog(folder: string): Promise<BigIntStats | undefined> {
  return (await stat(logIn(folder)).catch(ifMissing)) ?? stat(olderLogIn(folder)).catch(ifMissing);
}

/** The sessions of a project that have a log and are open. */
export async function sessionsOpenIn(project: Owner): Promise<string[]> {
  const names = await namesIn(undoFolder(project));
  const marks = await inBatches(names, (name) => stat(markIn(undoFolder(project, name))).catch(ifMissing));
  return names.filter((_, at) => !marks[at]);
}

/** The sessions of a project, open or closed, that have entered a change from this time on. */
export async function sessionsActiveSince(project: Owner, time: number): Promise<string[]> {
  const names = await namesIn(undoFolder(project));
  const logs = await inBatches(names, (name) => statLog(undoFolder(project, name)));
  return names.filter((_, at) => (logs[at]?.mtimeMs ?? 0) >= time);
}

/** Marks a session as closed, and drops those that were closed longest ago once there are too many. */
export async function closeFolder(own: string, limits: { closedSessions: number; closedBytes: number }): Promise<void> {
  await writeFile(markIn(own), '').catch(ifMissing);
  const home = dirname(own);
  const closed = await inBatches(await namesIn(home), async (name) => {
    const mark = await stat(markIn(join(home, name))).catch(ifMissing);
    return mark ? [{ folder: join(home, name), at: Number(mark.mtimeMs) }] : [];
  });
  const latestFirst = closed.flat().sort((a, b) => b.at - a.at);
  let used = 0;
  for (const [rank, { folder }] of latestFirst.entries()) {
    used += Number((await statLog(folder))?.size ?? 0);
    for (const { size } of (await new KeptContents(folder).places()).values()) used += size;
    if (rank >= limits.closedSessions || (rank > 0 && used > limits.closedBytes))
      await rm(folder, { recursive: true, force: true });
  }
}

async function namesIn(home: string): Promise<string[]> {
  return (await readdir(home).catch(ifMissing)) ?? [];
}

function markIn(folder: string): string {
  return join(folder, 'closed');
}
