import {
  DomainError,
  type InputOf,
  type OutputOf,
  type SourceLocation,
  findLocations,
  hoverAt,
} from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import type { Hover, Location, TextDocumentPositionParams } from 'vscode-languageserver-protocol';
import { Handles, type ProjectRequest } from '../../connection/handles.js';
import { isWithin } from '../../files/is-within.js';
import { ProjectRegistry } from '../../projects/project-registry.js';
import { isDependency } from '../disk-scan.js';
import { type Destination, type Inquiry, positionIn } from '../inquiry.js';
import { offsetOfPlace } from '../place.js';
import { ServerRefusal } from '../server/connection.js';
import { inProject, pageOf } from './placing.js';
import { Questions } from './questions.js';

const MAX_HOVER_LENGTH = 4000;

/** Questions about the name at a position. */
@Injectable()
export class PositionHandler {
  constructor(
    private readonly questions: Questions,
    private readonly projects: ProjectRegistry,
  ) {}

  @Handles(findLocations)
  locations(input: InputOf<typeof findLocations>, request: ProjectRequest): Promise<OutputOf<typeof findLocations>> {
    return this.questions.aboutFile(input, request, async (inquiry, source, masks) => {
      const offset = offsetOfPlace(source, input, masks);
      const [at, word] = [positionIn(source, offset), source.wordAt(offset)];
      const asked =
        input.of === 'definition' ? inquiry.definitions(at) : references(inquiry, at, word, input.of === 'references');
      const found = (await asked.catch(nothingThere)) ?? [];
      if (found.length === 0) await inquiry.doubtIfOverlooked(source);

      const { inside, outside } = await inProject(inquiry, found);
      const items: SourceLocation[] = [];
      for (const { path, range } of pageOf(inside, input)) {
        const file = await inquiry.sourceFor(path, [range.start]);
        const start = file?.offsetOf(range.start) ?? 0;
        if (file) items.push({ path, ...file.pointAt(start), preview: file.previewAt(start, masks) });
        else items.push({ path, line: range.start.line + 1, column: 1, preview: '' });
      }
      return { items, total: inside.length, outside, word };
    });
  }

  @Handles(hoverAt)
  hover(input: InputOf<typeof hoverAt>, request: ProjectRequest): Promise<OutputOf<typeof hoverAt>> {
    return this.questions.aboutFile(input, request, async (inquiry, source, masks) => {
      const offset = offsetOfPlace(source, input, masks);
      const at = positionIn(source, offset);
      const text = textOf(await inquiry.request('textDocument/hover', at).catch(nothingThere));
      if (text === '') await inquiry.doubtIfOverlooked(source);
      for (const { uri } of text === '' ? [] : await inquiry.definitionsIfKnown(at)) {
        if (!this.isPrivate(await inquiry.destinationOf(uri))) continue;
        const message = 'That name is defined in a secret file or in another project.';
        throw new DomainError('sensitive_path', message, 'Work without it, or ask the user.');
      }
      return { text: inquiry.server.presentable(text, MAX_HOVER_LENGTH), word: source.wordAt(offset) };
    });
  }

  /** A library's types and documentation may be shown wherever it is installed. */
  private isPrivate({ path, outside }: Destination): boolean {
    if (outside === undefined) return path === undefined;
    return !isDependency(outside) && this.projects.all().some(({ root }) => isWithin(root, outside));
  }
}

async function references(
  inquiry: Inquiry,
  at: TextDocumentPositionParams,
  word: string,
  includeDeclaration: boolean,
): Promise<Location[]> {
  await inquiry.cover(word, 'word');
  const found = (await inquiry.request('textDocument/references', { ...at, context: { includeDeclaration } })) ?? [];
  if (includeDeclaration) return found;
  // Asked at a use of an imported name, TypeScript and Pyright take the import for the declaration.
  const placeOf = ({ uri, range }: Location): string => `${uri} ${range.start.line} ${range.start.character}`;
  const declarations = (await inquiry.definitionsIfKnown(at)).map(placeOf);
  return found.filter((location) => !declarations.includes(placeOf(location)));
}

/** Where other servers find nothing, gopls fails. */
export function nothingThere(error: unknown): null {
  if (
    error instanceof ServerRefusal &&
    /^no (identifier|object) found|^identifier not found| is not a function$/.test(error.message)
  )
    return null;
  throw error;
}

function textOf(hover: Hover | null): string {
  const parts = [hover?.contents ?? []].flat().map((part) => (typeof part === 'string' ? part : part.value));
  return parts
    .join('\n\n')
    .replace(/^```\w*\n?/gm, '')
    .replace(/\n{3,}/g, '\n\n')
    .trim();
}
