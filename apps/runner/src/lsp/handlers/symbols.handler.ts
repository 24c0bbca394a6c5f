import {
  DomainError,
  type InputOf,
  type OutputOf,
  type SourceSymbol,
  clip,
  documentSymbols,
  workspaceSymbols,
} from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import type { DocumentSymbol, Range, SymbolInformation } from 'vscode-languageserver-protocol';
import { Handles, type ProjectRequest } from '../../connection/handles.js';
import type { Masks } from '../../masking/masks.js';
import { deadline } from '../../pacing/time-limits.js';
import { ProjectMasks } from '../../programs/masks/project-masks.js';
import type { Project } from '../../projects/project.js';
import { isDependency } from '../disk-scan.js';
import type { Inquiry } from '../inquiry.js';
import type { FoundSymbol, Language } from '../languages/language.js';
import { Languages } from '../languages/languages.js';
import { ServerPool } from '../server/server-pool.js';
import type { Source } from '../source.js';
import { inProject, pageOf } from './placing.js';
import { Questions } from './questions.js';

const MAX_FOLDERS = 5000;
const MAX_NAME_LENGTH = 200;
/** In the order of the protocol's numbers. */
const KINDS = (
  'file module namespace package class method property field constructor enum interface function variable constant ' +
  'string number boolean array object key null enum_member struct event operator type_parameter'
).split(' ');
const CALLABLE = /^(function|method|constructor)$/;
const VALUE = /^(variable|constant|property)$/;

type Symbols = OutputOf<typeof workspaceSymbols>;

@Injectable()
export class SymbolsHandler {
  constructor(
    private readonly questions: Questions,
    private readonly languages: Languages,
    private readonly pool: ServerPool,
    private readonly masks: ProjectMasks,
  ) {}

  @Handles(documentSymbols)
  inFile(input: InputOf<typeof documentSymbols>, request: ProjectRequest): Promise<Symbols> {
    return this.questions.aboutFile(input, request, async (inquiry, source, masks) => {
      const found = await inquiry.request('textDocument/documentSymbol', { textDocument: { uri: source.uri } });
      const all = outline(source, found ?? []).sort((a, b) => a.line - b.line || a.column - b.column);
      return { items: presentable(pageOf(all, input), masks), total: all.length };
    });
  }

  /** A server that fails makes the answer incomplete, or fails the call if the others found nothing. */
  @Handles(workspaceSymbols)
  async everywhere(input: InputOf<typeof workspaceSymbols>, { project, signal }: ProjectRequest): Promise<Symbols> {
    const { query, offset, limit } = input;
    const patience = deadline(input.waitMs, signal);
    const asked = (await this.chosen(project, input.language)).map((language) =>
      this.pool
        .ask(project, language, patience, (inquiry) => search(inquiry, query, offset + limit))
        .catch((error: unknown) => {
          if (error instanceof DomainError) return error;
          throw error;
        }),
    );
    const outcomes = await Promise.all(asked);
    const failures = outcomes.filter((outcome) => outcome instanceof DomainError);
    const answers = outcomes.filter((outcome): outcome is Symbols => !(outcome instanceof DomainError));
    const total = answers.reduce((sum, answer) => sum + answer.total, 0);
    const [failure] = answers.length === 0 ? failures : failures.filter(({ kind }) => kind === 'lsp_indexing');
    if (failure && total === 0) throw failure;
    const doubts = [...failures.map(({ message }) => message), ...answers.flatMap(({ doubt }) => doubt ?? [])];
    const best = bestFirst(
      answers.flatMap(({ items }) => items),
      query,
    );
    const items = presentable(pageOf(best, input), await this.masks.inFiles(project));
    return { items, total, doubt: doubts.length > 0 ? doubts.join(' ') : undefined };
  }

  private async chosen(project: Project, name: string | undefined): Promise<Language[]> {
    const { all } = this.languages;
    const chosen =
      name === undefined
        ? await this.languages.detect(project, MAX_FOLDERS)
        : all.filter((known) => known.name === name);
    if (chosen.length > 0) return chosen;
    const names = all.map((known) => known.name).join(', ');
    const message = name === undefined ? `The project has no source in ${names}.` : `language must be one of ${names}.`;
    throw new DomainError('lsp_unsupported', message, 'Use search_project_texts.');
  }
}

async function search(inquiry: Inquiry, query: string, wanted: number): Promise<Symbols> {
  await inquiry.cover(query, 'part');
  const found =
    (await inquiry.server.language.findSymbols?.(inquiry, query)) ??
    ((await inquiry.request('workspace/symbol', { query })) ?? []).map(flatSymbol);
  // Servers match loosely, each in its own way.
  const matching = found.filter(({ name }) => name.toLowerCase().includes(query.toLowerCase()));
  const own = (await inProject(inquiry, matching)).inside.filter(({ path }) => !isDependency(path));
  const items: SourceSymbol[] = [];
  for (const { path, ...symbol } of bestFirst(own, query).slice(0, wanted)) {
    const source = await inquiry.sourceFor(path, [symbol.range.start]);
    if (source) items.push({ path, ...shown(source, symbol), end_line: undefined });
  }
  return { items, total: own.length };
}

/** A name can be a string, as a key or a test's title is. */
function presentable(symbols: SourceSymbol[], masks: Masks): SourceSymbol[] {
  const short = (text: string): string => clip(masks.apply(text), MAX_NAME_LENGTH);
  return symbols.map((symbol) => ({
    ...symbol,
    name: short(symbol.name),
    container: symbol.container ? short(symbol.container) : undefined,
  }));
}

/** The name itself, then those that start with it. Equals keep their order. */
function bestFirst<Named extends { name: string }>(symbols: Named[], query: string): Named[] {
  const rank = ({ name }: Named): number =>
    name === query || name.endsWith(`.${query}`) ? 0 : name.toLowerCase().startsWith(query.toLowerCase()) ? 1 : 2;
  return symbols.toSorted((a, b) => rank(a) - rank(b));
}

/** A function's parameters and local values are left out. */
function outline(
  source: Source,
  symbols: (DocumentSymbol | SymbolInformation)[],
  parent?: FoundSymbol,
): SourceSymbol[] {
  return symbols.flatMap((symbol) => {
    if ('location' in symbol) return [shown(source, flatSymbol(symbol))];
    const { name, range, selectionRange, children } = symbol;
    const found = { name, kind: kindOf(symbol), container: parent?.name, uri: source.uri, range };
    const isLocal = parent && CALLABLE.test(parent.kind) && VALUE.test(found.kind);
    return isLocal ? [] : [shown(source, found, selectionRange), ...outline(source, children ?? [], found)];
  });
}

function flatSymbol(symbol: SymbolInformation): FoundSymbol {
  return { name: symbol.name, kind: kindOf(symbol), container: symbol.containerName, ...symbol.location };
}

export function kindOf({ kind }: { kind: number }): string {
  return KINDS[kind - 1] ?? 'symbol';
}

/** Its position is that of its name and not of its declaration, so that it can be passed to another tool. */
function shown(source: Source, { name, kind, container, range }: FoundSymbol, around: Range = range): SourceSymbol {
  const [start, end] = [source.offsetOf(around.start), source.offsetOf(around.end)];
  let at = source.text.indexOf(name, start);
  while (at >= 0 && at < end && source.wordAt(at) !== name) at = source.text.indexOf(name, at + 1);
  const point = source.pointAt(at >= 0 && at < end ? at : start);
  const lastLine = source.pointAt(source.offsetOf(range.end)).line;
  return {
    ...point,
    end_line: lastLine > point.line ? lastLine : undefined,
    kind,
    name,
    container,
  };
}
