import { DomainError, fromHome } from '@farhand/protocol';
import { type Profile, loadAuthoring } from '@farhand/workflows';
import { readdirSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { asTable } from '../admin/table.js';
import type { Common, Outcome } from './measures.js';

export interface ProfileOptions extends Common {
  transcript?: string[];
  session?: string[];
  projectsDir?: string;
  window?: 'startup' | 'full';
}

/** The argument gives one profile. The flags are workflow-server's, and give the list that its users' scripts read. */
export async function profile(given: string | undefined, options: ProfileOptions): Promise<Outcome> {
  const { readRun, profileOf, runReportOf } = await loadAuthoring();
  const { transcript = [], session = [], window } = options;
  const root = fromHome(options.projectsDir ?? options.root ?? '~/.claude/projects');
  const isList = transcript.length + session.length > 0;
  if (isList === (given !== undefined))
    throw new DomainError(
      'invalid_arguments',
      isList ? 'An argument does not go with --session or --transcript.' : 'No transcript was named.',
      "Give a session's .jsonl file or id, or else any number of --transcript and --session.",
    );
  if (given !== undefined) {
    const facts = profileOf(await readRun(findTranscript(given, root), window ?? 'full'));
    return { facts, text: describe(facts) };
  }

  const files = [...transcript.map(fromHome), ...session.flatMap((start) => findSessions(start, root))];
  const reports = [];
  const texts = [];
  for (const file of new Set(files.map((path) => resolve(path)))) {
    const run = await readRun(file, window ?? 'startup');
    reports.push(runReportOf(run));
    texts.push(`${file}\n${describe(profileOf(run))}`);
  }
  return { facts: reports, text: texts.join('\n\n') };
}

function describe({ orchestrator, workers, total, timeline, window, ...rest }: Profile): string {
  const rows = Object.entries({ orchestrator, workers, total }).map(([who, usage]) => ({ who, ...usage }));
  const columns = Object.keys(total).filter((name) => name !== 'recordSummed');
  const parts = [
    window.closedBy === 'openingComplete' && `The first ${window.minutes} minutes, to the end of the opening activity.`,
    asTable(['who', ...columns], rows),
    timeline.length > 0 && asTable(['at', 'event', 'orchestrator_tokens', 'worker_tokens'], timeline),
    rest.workerTurnsUnread && 'Workers ran, and the subagents folder is missing: only their turns in this file count.',
    rest.unreadable_lines > 0 && `Lines that are not JSON, and were left out: ${rest.unreadable_lines}.`,
  ];
  return parts.filter(Boolean).join('\n\n');
}

function findTranscript(given: string, root: string): string {
  if (statSync(given, { throwIfNoEntry: false })?.isFile()) return given;
  const found = transcriptsIn(root).find((file) => basename(file) === `${given}.jsonl`);
  if (found) return found;
  throw new DomainError('not_found', `${given} is neither a file nor a session in ${root}.`, 'Check it.');
}

function findSessions(start: string, root: string): string[] {
  const found = transcriptsIn(root).filter(
    (file) => basename(file).startsWith(start) && basename(dirname(file)) !== 'subagents',
  );
  if (start && found.length > 0) return found;
  throw new DomainError('not_found', `No session in ${root} begins with "${start}".`, 'Check it, and --projects-dir.');
}

function transcriptsIn(root: string): string[] {
  if (!statSync(root, { throwIfNoEntry: false })?.isDirectory()) return [];
  return readdirSync(root, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.jsonl'))
    .sort()
    .map((file) => join(root, file));
}
