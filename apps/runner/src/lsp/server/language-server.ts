import { DomainError, clip, errorMessage } from '@farhand/protocol';
import { basename } from 'node:path';
import type { ConfigurationParams, RegistrationParams } from 'vscode-languageserver-protocol';
import { deadline } from '../../pacing/time-limits.js';
import type { Project } from '../../projects/project.js';
import { type FileEvent, type Scan, changesBetween, isReadBy } from '../disk-scan.js';
import { type Language, extensionOf } from '../languages/language.js';
import { Source, uriOf } from '../source.js';
import type { Connection } from './connection.js';
import { Documents } from './documents.js';
import { CLIENT_CAPABILITIES } from './messages.js';
import { Readiness } from './readiness.js';
import type { Launch } from './server-launcher.js';

const EVENT_TYPES = { created: 1, changed: 2, deleted: 3 } as const;
const INITIALIZE_MS = 120_000;
/** How long a server that Farhand does not know gets to announce that it is indexing. */
const ANNOUNCE_MS = 1000;
/** After a larger change, such as another branch, starting again is quicker than opening each file. */
const MAX_OPENED_CHANGES = 200;

/** One running server, and what it has been told about its project. */
export class LanguageServer {
  readonly readiness = new Readiness();
  readonly documents: Documents;
  answersDiagnostics = false;

  constructor(
    readonly project: Project,
    readonly language: Language,
    readonly connection: Connection,
    private readonly launch: Launch,
    public scan: Scan,
  ) {
    this.documents = new Documents(project, language, connection);
    this.listen();
    this.readiness.begin('initialize');
    this.initialize().catch((error: unknown) => connection.stop(`It did not start: ${errorMessage(error)}`));
  }

  /** The source files that the server is made to take for empty. */
  get blanked(): string[] {
    return this.scan.hidden.filter((path) => isReadBy(this.language, path));
  }

  /** Whether the server can be brought up to date with a newer scan, short of starting it again. */
  canFollow(scan: Scan): boolean {
    const { ordersFileEvents, restartsOnDeletion } = this.language;
    const events = changesBetween(this.scan, scan);
    const landmarks = new Set([...scan.landmarks, ...this.scan.landmarks]);
    return (
      // A sandbox hides the secrets that were there when it was made.
      scan.hidden.join('\0') === this.scan.hidden.join('\0') &&
      (ordersFileEvents === true || events.length <= MAX_OPENED_CHANGES) &&
      !events.some(({ path, kind }) => landmarks.has(path) || (kind === 'deleted' && restartsOnDeletion))
    );
  }

  /** Tells the server what has changed on the disk. It takes `standIns` for the files of their paths. */
  async follow(scan: Scan, standIns: Source[] = []): Promise<void> {
    const events = changesBetween(this.scan, scan);
    this.scan = scan;
    this.documents.closeOldest();
    // Open files are read whatever the scan says: it leaves out dependencies, and an edit's check shows old text.
    const outdated = new Set([
      ...this.documents.paths,
      ...events.filter((event) => this.mustOpen(event)).map(({ path }) => path),
    ]);
    for (const { path } of standIns) outdated.delete(path);
    const sources = await Promise.all(
      [...outdated].map(async (path) => ({ path, source: await this.readIfText(path) })),
    );
    for (const { path, source } of sources) if (source?.path !== path) this.documents.close(path);
    if (events.length > 0) {
      const changes = events.map(({ path, kind }) => ({ uri: uriOf(this.project, path), type: EVENT_TYPES[kind] }));
      this.documents.forgetDiagnostics();
      this.connection.notify('workspace/didChangeWatchedFiles', { changes });
    }
    for (const { path, source } of sources) if (source?.path === path) this.documents.show(path, source.text);
    for (const { path, text } of standIns) this.documents.show(path, text);
  }

  /** Nothing for a file that is gone, hidden, binary or too large. */
  readIfText(path: string): Promise<Source | undefined> {
    return Source.read(this.project, this.language, path).catch((error: unknown) => {
      if (error instanceof DomainError) return undefined;
      throw error;
    });
  }

  /** A server's own words, fit for a result: without the project's place on this machine, or a credential. */
  presentable(text: string, maxLength: number): string {
    const { root } = this.project;
    const local = this.connection.masks
      .apply(text)
      .replaceAll(`${uriOf(this.project, '.')}/`, '')
      .replaceAll(`${root}/`, '')
      .replaceAll(root, '.');
    return clip(local.trim(), maxLength);
  }

  private mustOpen({ path, kind }: FileEvent): boolean {
    return !this.language.ordersFileEvents && kind !== 'deleted' && extensionOf(path) in this.language.languageIds;
  }

  private listen(): void {
    const { connection, readiness, language, launch } = this;
    connection.answer('workspace/configuration', ({ items }: ConfigurationParams) =>
      items.map(({ section }) => sectionOf(launch.settings, section)),
    );
    connection.answer('client/registerCapability', ({ registrations }: RegistrationParams) => {
      this.answersDiagnostics ||= registrations.some(({ method }) => method === 'textDocument/diagnostic');
    });
    for (const method of [
      'client/unregisterCapability',
      'window/workDoneProgress/create',
      'window/showMessageRequest',
      'workspace/diagnostic/refresh',
    ])
      connection.answer(method, () => null);
    if (language.observe) {
      language.observe(connection, readiness);
      return;
    }
    connection.onProgress((token, { kind }) => {
      if (kind === 'begin') readiness.begin(token);
      else if (kind === 'end') readiness.end(token);
    });
  }

  private async initialize(): Promise<void> {
    const { connection, project, readiness } = this;
    const uri = uriOf(project, '.');
    const params = {
      // In a sandbox the runner's id names no process, and a server that checks would exit.
      processId: null,
      clientInfo: { name: 'Farhand' },
      rootUri: uri,
      workspaceFolders: [{ uri, name: basename(project.root) }],
      capabilities: CLIENT_CAPABILITIES,
      initializationOptions: this.launch.options,
    };
    const { capabilities } = await connection.request('initialize', params, deadline(INITIALIZE_MS));
    this.answersDiagnostics ||= capabilities.diagnosticProvider !== undefined;
    connection.notify('initialized', {});
    for (const path of this.blanked) this.documents.blank(path);
    setTimeout(() => readiness.end('initialize'), this.language.observe ? 0 : ANNOUNCE_MS);
  }
}

function sectionOf(settings: object, section = ''): unknown {
  const keys = section.split('.').filter(Boolean);
  return keys.reduce<unknown>((table, key) => (table as Record<string, unknown> | null)?.[key] ?? null, settings);
}
