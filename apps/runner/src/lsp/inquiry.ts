import { DomainError } from '@farhand/protocol';
import { relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import type { Diagnostic, Location, Position, TextDocumentPositionParams } from 'vscode-languageserver-protocol';
import { isWithin } from '../files/is-within.js';
import { followPath } from '../files/real-path.js';
import type { Project } from '../projects/project.js';
import type { Conversation } from './languages/language.js';
import { filesMentioning } from './mentions.js';
import { ServerRefusal } from './server/connection.js';
import type { LanguageServer } from './server/language-server.js';
import type { Requests } from './server/messages.js';
import { Source } from './source.js';

const RETRY_MS = 50;
/** A server that reports progress on every request would otherwise be asked for ever. */
const MAX_OVERLAPS = 3;

export type Answer<Result> = Result & { doubt?: string };

/** Where a server's URI leads: to a path in the project, to an absolute one outside, or to what must not be shown. */
export type Destination = { path: string; outside?: undefined } | { path?: undefined; outside?: string };

/** One question to a server, with the files that were read for it. */
export class Inquiry implements Conversation {
  readonly project: Project;
  private readonly sources = new Map<string, Promise<Source | undefined>>();
  private readonly destinations = new Map<string, Promise<Destination>>();
  private readonly doubts = new Set<string>();
  private mustRepeat = false;

  constructor(
    readonly server: LanguageServer,
    readonly signal: AbortSignal,
  ) {
    this.project = server.project;
  }

  get root(): string {
    return this.project.root;
  }

  get landmarks(): string[] {
    return this.server.scan.landmarks;
  }

  get hasOpenFiles(): boolean {
    return this.server.documents.paths.length > 0;
  }

  async untilReady(): Promise<void> {
    const { readiness, connection } = this.server;
    await readiness.untilIdle(AbortSignal.any([this.signal, connection.ended])).catch((error: unknown) => {
      connection.ended.throwIfAborted();
      throw error;
    });
  }

  /** Repeats `work` until the server was alive and had nothing to index from its start to its end. */
  async settle<Result>(work: (inquiry: Inquiry) => Promise<Result>): Promise<Answer<Result>> {
    const { readiness, language, connection } = this.server;
    for (let overlaps = 0; ;) {
      await this.untilReady();
      const { epoch } = readiness;
      this.mustRepeat = false;
      this.doubts.clear();
      const [outcome] = await Promise.allSettled([work(this)]);
      if ((await language.isAlive?.(this)) === false) void connection.stop('The process that it relies on has ended.');
      connection.ended.throwIfAborted();
      const error: unknown = outcome.status === 'rejected' ? outcome.reason : undefined;
      const overlapped = readiness.epoch !== epoch;
      if (overlapped) this.doubt('The server was indexing while it answered.');
      if (this.isOvertaken(error) || (overlapped && ++overlaps <= MAX_OVERLAPS))
        await sleep(RETRY_MS, undefined, { signal: this.signal });
      else if (outcome.status === 'rejected') throw error;
      else return { ...outcome.value, doubt: this.allDoubts() };
    }
  }

  doubt(reason: string): void {
    this.doubts.add(reason);
  }

  request<Method extends keyof Requests>(method: Method, params: Requests[Method][0]): Promise<Requests[Method][1]> {
    return this.server.connection.request(method, params, this.signal);
  }

  async open(path: string): Promise<Source> {
    const source = await Source.read(this.project, this.server.language, path);
    this.sources.set(source.path, Promise.resolve(source));
    this.server.documents.show(source.path, source.text);
    return source;
  }

  async openIfReadable(path: string): Promise<boolean> {
    const source = await this.read(path);
    if (source) this.server.documents.show(source.path, source.text);
    return source !== undefined;
  }

  /** Makes sure that the server has loaded every file that could concern a name. */
  async cover(name: string, match: 'word' | 'part'): Promise<void> {
    const { language } = this.server;
    if (name !== '')
      await language.load?.(this, await filesMentioning(this.project, language, [name], match, this.signal));
  }

  destinationOf(uri: string): Promise<Destination> {
    const destination = this.destinations.get(uri) ?? follow(this.project, uri);
    this.destinations.set(uri, destination);
    return destination;
  }

  /** A file in which the server named positions. If it may count them otherwise, it is shown the text and asked again. */
  async sourceFor(path: string, positions: Position[]): Promise<Source | undefined> {
    const source = await this.read(path);
    const { documents } = this.server;
    if (source && !documents.has(path) && positions.some((position) => source.isAmbiguousAt(position))) {
      documents.show(path, source.text);
      this.mustRepeat = true;
    }
    return source;
  }

  async definitions(at: TextDocumentPositionParams): Promise<Location[]> {
    return [(await this.request('textDocument/definition', at)) ?? []]
      .flat()
      .map((found) => ('targetUri' in found ? { uri: found.targetUri, range: found.targetSelectionRange } : found));
  }

  /** As `definitions`, for a question that can do without them. */
  definitionsIfKnown(at: TextDocumentPositionParams): Promise<Location[]> {
    return this.definitions(at).catch((error: unknown) => {
      if (error instanceof ServerRefusal && !error.isPassing) return [];
      throw error;
    });
  }

  /** Of a file that is open. */
  async diagnose(source: Source): Promise<Diagnostic[]> {
    const { language, answersDiagnostics, documents } = this.server;
    if (language.diagnose) return language.diagnose(this, source.uri);
    if (!answersDiagnostics) return documents.published(source.path, this.signal);
    return (await this.request('textDocument/diagnostic', { textDocument: { uri: source.uri } })).items ?? [];
  }

  /** An empty answer means little if the server never loaded the file. */
  async doubtIfOverlooked(source: Source): Promise<void> {
    const reason = this.server.language.overlooks?.(await this.diagnose(source));
    if (reason) this.doubt(reason);
  }

  private read(path: string): Promise<Source | undefined> {
    const source = this.sources.get(path) ?? this.server.readIfText(path);
    this.sources.set(path, source);
    return source;
  }

  private isOvertaken(error: unknown): boolean {
    return this.mustRepeat || (error instanceof ServerRefusal && error.isPassing);
  }

  private allDoubts(): string | undefined {
    const troubles = [...this.server.readiness.troubles.values()].map((text) => text.replace(/\s+/g, ' '));
    const all = [...this.doubts, ...troubles].join(' ');
    return all === '' ? undefined : this.server.presentable(all, 400);
  }
}

export function positionIn(source: Source, offset: number): TextDocumentPositionParams {
  return { textDocument: { uri: source.uri }, position: source.positionAt(offset) };
}

async function follow(project: Project, uri: string): Promise<Destination> {
  if (!uri.startsWith('file:///')) return { outside: uri };
  const given = fileURLToPath(uri);
  const { real } = await followPath(given).catch(() => ({ real: given }));
  if (!isWithin(project.root, real)) return { outside: real };
  try {
    return { path: (await project.resolve(relative(project.root, real))).realPath };
  } catch (error) {
    if (error instanceof DomainError) return {};
    throw error;
  }
}
