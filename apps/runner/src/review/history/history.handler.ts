import {
  DomainError,
  type InputOf,
  type LoggedCommit,
  type OutputOf,
  type TracedLines,
  clip,
  jsonBytes,
  plural,
  readHistory,
  unlessEmpty,
} from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { relative } from 'node:path';
import { Handles, type ProjectRequest } from '../../connection/handles.js';
import { Git, TRUE_OBJECTS } from '../../git/git.js';
import { findCommit, findRepository } from '../../git/repository.js';
import type { Masks } from '../../masking/masks.js';
import { ProjectMasks } from '../../programs/masks/project-masks.js';
import type { Project } from '../../projects/project.js';
import { CommitDiffs } from './commit-diffs.js';
import { committedLines } from './committed-lines.js';
import { type LogEntry, type Selection, walkLog } from './log-walk.js';

type Request = InputOf<typeof readHistory>;
type History = OutputOf<typeof readHistory>;

const SHOWN_NAMES = 10;
const MAX_BODY_LENGTH = 1000;
const MAX_TRACED_BYTES = 8 * 1024 * 1024;
/** So that one large commit leaves room for others. A page of one commit may be all diff. */
const DIFF_SHARE = 1 / 4;
/** Of the time allowed, this much goes to finding commits, and the rest to their diffs. */
const WALK_SHARE = 0.8;

@Injectable()
export class HistoryHandler {
  constructor(private readonly masks: ProjectMasks) {}

  @Handles(readHistory)
  async read(input: Request, { project, signal }: ProjectRequest): Promise<History> {
    const path = await pathOf(project, input.path);
    const repository = await findRepository(new Git(project.root, { signal, env: TRUE_OBJECTS }));
    if (!repository.git) {
      throw repository.refused
        ? new DomainError('git_failed', repository.reason, 'Ask the user to check the repository.')
        : new DomainError('not_a_repository', repository.reason, 'It has no history to read.');
    }
    const { git } = repository;
    const head = await findCommit(git, input.head ?? 'HEAD');
    if (head === undefined && input.head === undefined) return { commits: [], isShallow: false };
    if (head === undefined) {
      const message = `${JSON.stringify(clip(input.head ?? '', 100))} names no commit.`;
      throw new DomainError('unknown_commit', message, 'Give a hash, a branch or a tag, or leave head_commit out.');
    }
    const [kind, shallow, masks] = await Promise.all([
      path === undefined ? 'tree' : kindOf(git, head, path),
      git.text(['rev-parse', '--is-shallow-repository']),
      this.masks.inFiles(project, { exact: true }),
    ]);
    const lines = input.lines && (await linesIn(git, head, path ?? '.', kind, input.lines, input.head === undefined));
    const found = { head, lines, isShallow: shallow === 'true' };
    if (input.lines && !lines) return { ...found, commits: [] };

    const selection: Selection = {
      head,
      // A project in a subfolder has the history of that folder.
      path: path ?? (repository.prefix === '' ? undefined : '.'),
      follows: kind !== 'tree' && !lines,
      text: input.text,
      ignoreCase: input.ignoreCase,
      lines,
    };
    const diffs = new CommitDiffs(repository, selection, project.secrets, masks);
    const began = Date.now();
    const deadline = AbortSignal.any([signal, AbortSignal.timeout(Math.ceil(input.timeoutMs * WALK_SHARE))]);
    const entries: LogEntry[] = [];
    let seen = 0;
    const outcome = await walkLog(project.root, selection, deadline, (printed) => {
      const entry = withoutSecretFiles(printed, selection, project);
      if (entry && diffs.mayShowLines(entry) && ++seen > input.skip) entries.push(entry);
      return entries.length <= input.limit;
    });
    if (outcome === 'timeout' && entries.length === 0) {
      throw new DomainError(
        'timeout',
        `No commit had been found when the ${Math.ceil(input.timeoutMs / 1000)} s ran out; there may be some.`,
        'Narrow it with path, or start from an older head_commit.',
      );
    }

    const commits: LoggedCommit[] = [];
    let left = input.maxBytes;
    for (const entry of entries.slice(0, input.limit)) {
      const commit = summaryOf(entry, selection, masks);
      if (input.withDiffs) {
        commit.body = clip(masks.apply(entry.body), MAX_BODY_LENGTH) || undefined;
        const room = (input.maxBytes - jsonBytes(commit)) * (input.limit === 1 ? 1 : DIFF_SHARE);
        Object.assign(commit, fitted(await diffs.of(entry, room), room));
      }
      left -= jsonBytes(commit) + 1;
      if (left < 0 && commits.length > 0) return { ...found, commits, cutBy: 'size' };
      commits.push(commit);
      if (input.withDiffs && Date.now() - began > input.timeoutMs) break;
    }
    const hasMore = commits.length < entries.length;
    return { ...found, commits, cutBy: hasMore ? 'limit' : outcome === 'timeout' ? 'timeout' : undefined };
  }
}

/** A link stands for itself, as it does to Git. Nothing stands for the whole project. */
async function pathOf(project: Project, given: string | undefined): Promise<string | undefined> {
  return !given || /^\.\/*$/.test(given) ? undefined : relative(project.root, await project.resolveEntry(given));
}

/** `blob` or `tree`, or nothing for a path that the commit lacks. */
async function kindOf(git: Git, head: string, path: string): Promise<string> {
  return (await git.attempt(['cat-file', '-t', `${head}:./${path}`])).stdout.toString().trim();
}

/** The lines as Git counts them, which is in the commit and never past the file's end. */
async function linesIn(
  git: Git,
  head: string,
  path: string,
  kind: string,
  lines: TracedLines,
  ofWorkingFile: boolean,
): Promise<TracedLines | undefined> {
  const name = clip(path, 200);
  if (kind === 'tree')
    throw new DomainError('not_file', `${name} is a folder.`, 'Name a file, or leave the lines out.');
  if (kind !== 'blob') {
    const next = 'Check the path. For a deleted file, leave the lines out, or give a head_commit that has it.';
    throw new DomainError('not_found', `${name} is not in commit ${head.slice(0, 8)}.`, next);
  }
  const [content, edits] = await Promise.all([
    git.run(['cat-file', 'blob', `${head}:./${path}`], { maxBytes: MAX_TRACED_BYTES }),
    ofWorkingFile ? git.text(['diff-index', '--patch', '--unified=0', '--inter-hunk-context=0', head, '--', path]) : '',
  ]);
  if (content.includes(0))
    throw new DomainError('invalid_arguments', `To Git, ${name} is not text.`, 'Leave the lines out.');
  const total = content.toString('latin1').replace(/\n$/, '').split('\n').length - Number(content.length === 0);
  // Of a file that is gone from the folder, only the commit's lines can be meant.
  const committed = /^deleted file mode/m.test(edits) ? lines : committedLines(lines, edits);
  if (committed && committed.start > total && edits === '') {
    const message = `${name} has ${plural(total, 'line')}, so none at ${lines.start}.`;
    throw new DomainError('invalid_arguments', message, 'Give a lower start_line.');
  }
  return committed && committed.start <= total ? { ...committed, end: Math.min(committed.end, total) } : undefined;
}

/** Nothing for a commit that only a secret file made Git pick: that would confirm a guess at the file's text. */
function withoutSecretFiles(entry: LogEntry, { text, follows }: Selection, { secrets }: Project): LogEntry | undefined {
  if (text === undefined && !follows) return entry;
  const files = entry.files.filter(
    ({ path, from }) => !secrets.hides(path) && (text === undefined || from === undefined || !secrets.hides(from)),
  );
  return files.length > 0 ? { ...entry, files } : undefined;
}

function summaryOf(entry: LogEntry, { path }: Selection, masks: Masks): LoggedCommit {
  const short = (text: string): string => clip(masks.apply(text), 200);
  const names = entry.files.map((file) => file.path);
  const files = names.length === 1 && names[0] === path ? [] : names;
  return {
    hash: entry.hash,
    short_hash: entry.shortHash,
    subject: short(entry.subject),
    author_name: short(entry.authorName),
    author_email: short(entry.authorEmail),
    author_date: entry.date,
    refs: entry.refs.slice(0, SHOWN_NAMES).map(short),
    files: unlessEmpty(files.slice(0, SHOWN_NAMES)),
    more_files: files.length > SHOWN_NAMES ? files.length - SHOWN_NAMES : undefined,
  };
}

/** The whole lines of a diff that fit in a result. */
function fitted(diff: string, maxBytes: number): Pick<LoggedCommit, 'diff' | 'diff_truncated'> {
  if (jsonBytes(diff) <= maxBytes) return { diff: diff || undefined };
  let left = maxBytes;
  const lines = diff.split('\n').filter((line) => (left -= jsonBytes(line)) >= 0);
  return { diff: `${lines.join('\n')}\n`, diff_truncated: true };
}
