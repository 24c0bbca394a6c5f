import { DomainError, type SourceProblem, errorMessage } from '@farhand/protocol';
import { Injectable, Logger, type OnModuleInit } from '@nestjs/common';
import { basename, dirname, parse } from 'node:path';
import { RunnerConfig } from '../config/runner-config.js';
import type { DraftChange } from '../edits/draft.js';
import { Editor } from '../edits/editor.js';
import { deadline } from '../pacing/time-limits.js';
import type { Project } from '../projects/project.js';
import { scanProject } from './disk-scan.js';
import { shownDiagnostics } from './handlers/diagnostics.handler.js';
import { Inquiry } from './inquiry.js';
import { extensionOf } from './languages/language.js';
import { Languages } from './languages/languages.js';
import { filesMentioning } from './mentions.js';
import type { LanguageServer } from './server/language-server.js';
import { ServerPool } from './server/server-pool.js';
import { Source } from './source.js';

const MAX_CHECKED_FILES = 12;
/** Files that are imported by their folder's name. */
const FOLDER_MODULE = /^(index|mod|lib|__init__)\.\w+$|\.go$/;

/** `lineText` tells one error from its like after lines have moved. */
type Finding = SourceProblem & { lineText: string };

/** Finds the errors that an edit introduced, by asking a running server about the text before it and after. */
@Injectable()
export class EditCheck implements OnModuleInit {
  private readonly log = new Logger(EditCheck.name);

  constructor(
    private readonly config: RunnerConfig,
    private readonly editor: Editor,
    private readonly languages: Languages,
    private readonly pool: ServerPool,
  ) {}

  onModuleInit(): void {
    this.editor.findNewErrors = (project, changes) => this.check(project, changes);
  }

  /** The edit has landed, so whatever goes wrong here only shortens the list. */
  private async check(project: Project, changes: DraftChange[]): Promise<SourceProblem[]> {
    const { edit_check_ms: budgetMs } = this.config.settings.lsp;
    if (this.pool.isEmpty || budgetMs === 0) return [];
    const [signal, halfTime] = [deadline(budgetMs), performance.now() + budgetMs / 2];
    const found: SourceProblem[] = [];
    const checks = this.languages.all.map(async (language) => {
      const own = changes.filter(({ path, to }) => this.languages.find(to ?? path) === language);
      if (own.length === 0) return;
      await this.pool.ifWarm(project, language, signal, async (server) => {
        for await (const problem of introduced(server, own, signal, halfTime)) found.push(problem);
      });
    });
    for (const check of await Promise.allSettled(checks)) {
      if (check.status === 'fulfilled' || signal.aborted || check.reason instanceof DomainError) continue;
      this.log.warn(`Could not check an edit in ${project.id}: ${errorMessage(check.reason)}`);
    }
    return found;
  }
}

async function* introduced(
  server: LanguageServer,
  changes: DraftChange[],
  signal: AbortSignal,
  halfTime: number,
): AsyncGenerator<SourceProblem> {
  const { project, language } = server;
  signal.throwIfAborted();
  const [scan, neighbours] = await Promise.all([
    scanProject(project, language, server.scan),
    likelyUsers(server, changes, signal),
  ]);
  if (!server.canFollow(scan)) return;

  // First the project as it was: every other change to the disk, but not this one.
  const stamps = new Map(scan.stamps);
  for (const path of changes.flatMap(({ path, to }) => [path, to ?? path])) {
    const stamp = server.scan.stamps.get(path);
    if (stamp) stamps.set(path, stamp);
    else stamps.delete(path);
  }
  const earlier = new Map<string, Source>();
  for (const { path, to, before } of changes)
    if (before?.bytes && !before.link) earlier.set(to ?? path, new Source(project, language, path, before.bytes));
  await server.follow({ ...scan, stamps }, [...earlier.values()]);
  const edited = changes.flatMap(({ path, to, after }) => (after ? (to ?? path) : []));
  const baselines = new Map<string, Finding[]>();
  for (const path of [...edited, ...neighbours].slice(0, MAX_CHECKED_FILES)) {
    if (baselines.size > 0 && performance.now() > halfTime) break;
    const source = edited.includes(path) ? earlier.get(path) : await server.readIfText(path);
    baselines.set(path, source ? await errorsIn(server, source, signal) : []);
  }

  await server.follow(scan);
  for (const [path, baseline] of baselines) {
    const source = await server.readIfText(path);
    if (source) yield* without(await errorsIn(server, source, signal), baseline);
  }
}

/** Other files that name a changed module or, in Go, share its package. The nearest come first. */
async function likelyUsers(server: LanguageServer, changes: DraftChange[], signal: AbortSignal): Promise<string[]> {
  const { project, language, scan } = server;
  const paths = changes.filter(({ before }) => before).map(({ path }) => path);
  if (paths.length === 0) return [];
  const names = paths.map((path) =>
    FOLDER_MODULE.test(basename(path)) ? basename(dirname(`${project.root}/${path}`)) : parse(path).name,
  );
  const mentions = await filesMentioning(project, language, [...new Set(names)], 'word', signal);
  const folders = new Set(paths.map(dirname));
  const isNear = (path: string): boolean => folders.has(dirname(path));
  const samePackage = [...scan.stamps.keys()].filter((path) => extensionOf(path) === '.go' && isNear(path));
  const users = new Set([...mentions.filter(isNear), ...samePackage, ...mentions]);
  for (const { path, to = path } of changes) for (const changed of [path, to]) users.delete(changed);
  return [...users];
}

async function errorsIn(server: LanguageServer, source: Source, signal: AbortSignal): Promise<Finding[]> {
  server.documents.show(source.path, source.text);
  const { found } = await new Inquiry(server, signal).settle(async (inquiry) => ({
    found: await inquiry.diagnose(source),
  }));
  return shownDiagnostics(server, source, found)
    .filter(({ severity }) => severity === 'error')
    .map(({ severity, ...problem }) => ({
      path: source.path,
      ...problem,
      lineText: source.lineAt(problem.line).trim(),
    }));
}

/** Each old error accounts for one new one: on the same text if there is one, else with the same message. */
function without(errors: Finding[], baseline: Finding[]): SourceProblem[] {
  const [fresh, unmatched] = [new Set(errors), new Set(baseline)];
  for (const needsSameText of [true, false]) {
    for (const old of unmatched) {
      const twin = [...fresh].find(
        ({ message, lineText }) => message === old.message && (!needsSameText || lineText === old.lineText),
      );
      if (twin && fresh.delete(twin)) unmatched.delete(old);
    }
  }
  return [...fresh].map(({ lineText, ...problem }) => problem);
}
