import { extname } from 'node:path';
import type { Diagnostic, Range } from 'vscode-languageserver-protocol';
import type { ServerSettings } from '../../config/lsp-settings.js';
import type { Connection } from '../server/connection.js';
import type { Requests } from '../server/messages.js';
import type { Readiness } from '../server/readiness.js';

/** A server's program, and the folders in which it may look for others. */
export interface Installation {
  program: string;
  folders: string[];
  /** Those of these paths that exist, and whose code may be run. */
  runnable: (paths: string[]) => Promise<string[]>;
}

export interface Surroundings extends Installation {
  root: string;
  /** The runner's owner lets the server run the project's code. */
  trusted: boolean;
  /** The project's files and folders that match `restartOn`. */
  landmarks: string[];
  /** A folder outside the project that the server may write, and that outlives it. */
  scratch: string;
  /** What a program prints, run as the server will be. */
  output: (...argv: [string, ...string[]]) => Promise<string>;
}

export interface Setup {
  env?: Record<string, string>;
  /** Goes in front of the PATH. */
  firstOnPath?: string;
  options?: object;
  /** What `workspace/configuration` is answered from. */
  settings?: object;
}

export interface FoundSymbol {
  name: string;
  kind: string;
  container?: string;
  uri: string;
  range: Range;
}

/** What a language may do with its server during a question. Paths are project-relative. */
export interface Conversation {
  readonly root: string;
  readonly landmarks: string[];
  readonly hasOpenFiles: boolean;
  request<Method extends keyof Requests>(method: Method, params: Requests[Method][0]): Promise<Requests[Method][1]>;
  openIfReadable(path: string): Promise<boolean>;
  /** Marks the answer as incomplete. */
  doubt(reason: string): void;
}

/** What is particular to one language server. What is left out is done as the protocol has it. */
export interface Language {
  name: string;
  command: [string, ...string[]];
  install: string;
  /** By file extension. */
  languageIds: Record<string, string>;
  /** Extensions of files that source can import, and that cannot be asked about. */
  dataExtensions?: string[];
  /** Matches the names of files and dependency folders whose change calls for a fresh server. */
  restartOn: RegExp;
  lineBreak?: RegExp;
  identifier?: RegExp;
  /** What its diagnostics never cover. */
  limitation?: string;
  /** A request sent after a file event sees that change, so changed files need not be opened. */
  ordersFileEvents?: boolean;
  /** It forgets a deleted file at a time that nothing reveals. */
  restartsOnDeletion?: boolean;
  /** Its rename leaves out files that its configuration does not include, though it finds the references there. */
  renamesOnlyIncluded?: boolean;
  /** The owner's table for this server. */
  custom?: ServerSettings;

  /** What else is missing. It starts no process. */
  lacks?(installation: Installation): Promise<string | undefined>;
  setUp?(surroundings: Surroundings): Promise<Setup>;
  /** Tells from the server's messages when it is busy or in trouble. */
  observe?(connection: Connection, readiness: Readiness): void;
  /** Whether a server whose process lives can still answer. */
  isAlive?(inquiry: Conversation): Promise<boolean>;
  /** For a server that loads only what open files belong to: brings these files into its view. */
  load?(inquiry: Conversation, paths: string[]): Promise<void>;
  /** Why the server knows nothing about this file, if it does not. */
  overlooks?(diagnostics: Diagnostic[]): string | undefined;
  diagnose?(inquiry: Conversation, uri: string): Promise<Diagnostic[]>;
  findSymbols?(inquiry: Conversation, query: string): Promise<FoundSymbol[]>;
}

export function extensionOf(path: string): string {
  return extname(path).toLowerCase();
}
