import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import type { Diagnostic } from 'vscode-languageserver-protocol';
import type { Project } from '../../projects/project.js';
import { type Language, extensionOf } from '../languages/language.js';
import { uriOf } from '../source.js';
import type { Connection } from './connection.js';

const KEPT_OPEN = 40;
/** A server may publish its findings in stages. */
const QUIET_MS = 300;
const POLL_MS = 25;

interface Document {
  text: string;
  version: number;
  /** What the server has published since the file, or anything else, last changed. */
  published?: { diagnostics: Diagnostic[]; at: number };
  /** Its own text was sent since then, which makes a server publish. */
  awaitsDiagnostics: boolean;
}

/** The files whose text a server takes from the runner and not from the disk. */
export class Documents {
  /** The least recently used comes first. */
  private readonly shown = new Map<string, Document>();
  private readonly blanked = new Set<string>();
  private versions = 0;

  constructor(
    private readonly project: Project,
    private readonly language: Language,
    private readonly connection: Connection,
  ) {
    connection.on('textDocument/publishDiagnostics', ({ uri, version, diagnostics }) => {
      const document = this.shown.get(fileURLToPath(uri).slice(project.root.length + 1));
      if (document && (version ?? document.version) === document.version)
        document.published = { diagnostics, at: performance.now() };
    });
  }

  get paths(): string[] {
    return [...this.shown.keys()];
  }

  has(path: string): boolean {
    return this.shown.has(path);
  }

  show(path: string, text: string): void {
    // typescript-language-server and tsserver disagree on whether these end a line, and so on what a change replaces.
    if (this.shown.get(path)?.text !== text && /[\u2028\u2029]/.test(this.shown.get(path)?.text ?? ''))
      this.close(path);
    const known = this.shown.get(path);
    const document = known ?? { text, version: this.open(path, text), awaitsDiagnostics: true };
    this.shown.delete(path);
    this.shown.set(path, document);
    if (document.text === text) return;
    this.forgetDiagnostics();
    this.resend(path, Object.assign(document, { text }));
  }

  /** Makes the server take a file for empty, so that no type or message can carry its content. */
  blank(path: string): void {
    if (!this.blanked.has(path)) this.open(path, '');
    this.blanked.add(path);
  }

  close(path: string): void {
    if (!this.shown.delete(path)) return;
    this.connection.notify('textDocument/didClose', { textDocument: { uri: uriOf(this.project, path) } });
  }

  closeOldest(): void {
    for (const path of this.paths.slice(0, -KEPT_OPEN)) this.close(path);
  }

  forgetDiagnostics(): void {
    for (const document of this.shown.values())
      Object.assign(document, { published: undefined, awaitsDiagnostics: false });
  }

  /** For a server that cannot be asked for an open file's diagnostics. */
  async published(path: string, signal: AbortSignal): Promise<Diagnostic[]> {
    const document = this.shown.get(path);
    if (document && !document.awaitsDiagnostics) this.resend(path, document);
    for (;;) {
      const { published } = document ?? {};
      if (published && performance.now() - published.at >= QUIET_MS) return published.diagnostics;
      await sleep(POLL_MS, undefined, { signal });
      this.connection.ended.throwIfAborted();
    }
  }

  private open(path: string, text: string): number {
    const { languageIds, name } = this.language;
    const languageId = languageIds[extensionOf(path)] ?? name;
    const version = ++this.versions;
    this.connection.notify('textDocument/didOpen', {
      textDocument: { uri: uriOf(this.project, path), languageId, version, text },
    });
    return version;
  }

  private resend(path: string, document: Document): void {
    Object.assign(document, { version: ++this.versions, published: undefined, awaitsDiagnostics: true });
    this.connection.notify('textDocument/didChange', {
      textDocument: { uri: uriOf(this.project, path), version: document.version },
      contentChanges: [{ text: document.text }],
    });
  }
}
