import { errorMessage, fitsShape } from '@farhand/protocol';
import { type Document, LineCounter, isMap, isNode, isScalar, isSeq, parseDocument, visit } from 'yaml';
import { z } from 'zod';
import { DefinitionError, type Problem, type Site } from './problems.js';

const MAX_DEPTH = 64;
const MAX_LENGTH = 500_000;
const MAX_UNKNOWN_KEYS = 50;

export type KeyPath = readonly PropertyKey[];

/** A YAML document that can say on which line each of its values stands. */
export class YamlFile {
  private readonly lines = new LineCounter();
  private readonly document: Document;
  private readonly isTooLong: boolean;

  /** `firstLine` is for front matter, which does not begin its file. */
  constructor(
    readonly file: string,
    text: string,
    private readonly firstLine = 1,
  ) {
    this.isTooLong = text.length > MAX_LENGTH;
    this.document = parseDocument(this.isTooLong ? '' : text, {
      lineCounter: this.lines,
      prettyErrors: false,
      logLevel: 'silent',
      // The library's own check compares each key with every other.
      uniqueKeys: false,
    });
  }

  read<Schema extends z.ZodType>(schema: Schema): z.output<Schema> {
    const parsed = schema.safeParse(this.value());
    if (parsed.success) return parsed.data;
    throw new DefinitionError(parsed.error.issues.flatMap((issue) => this.problemsOf(issue, [])));
  }

  /** The keys of the file that are not in what `read` made of it. */
  unknownKeys(read: unknown): Problem[] {
    const isObject = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;
    const missing = (given: unknown, kept: unknown, path: KeyPath): KeyPath[] => {
      if (!isObject(given) || !isObject(kept)) return [];
      return Object.keys(given).flatMap((key) => {
        const inner = [...path, Array.isArray(given) ? Number(key) : key];
        return Object.hasOwn(kept, key) ? missing(given[key], kept[key], inner) : [inner];
      });
    };
    return missing(this.document.toJS(), read, [])
      .slice(0, MAX_UNKNOWN_KEYS)
      .map((path) => ({
        ...this.site(...path),
        detail: `${z.core.toDotPath(path)} is not a known key, and is ignored`,
      }));
  }

  /** Of the value at `path`, or else of the nearest one around it. */
  site(...path: KeyPath): Site {
    let node: unknown = this.document.contents;
    let offset = isNode(node) ? node.range?.[0] : 0;
    for (const key of path) {
      const pair = isMap(node) ? node.items.find((item) => isScalar(item.key) && item.key.value === key) : undefined;
      node = isSeq(node) ? node.items[Number(key)] : pair?.value;
      const start = pair?.key ?? node;
      if (isNode(start)) offset = start.range?.[0];
    }
    return this.siteAt(offset ?? 0);
  }

  private value(): unknown {
    if (this.isTooLong)
      throw new DefinitionError([{ ...this.site(), detail: `it is over ${MAX_LENGTH} characters long: split it` }]);
    const [first] = this.document.errors;
    if (first) throw new DefinitionError([{ ...this.siteAt(first.pos[0]), detail: first.message }]);
    let value: unknown;
    try {
      this.requireUniqueKeys();
      value = this.document.toJS();
    } catch (error) {
      if (error instanceof DefinitionError) throw error;
      throw new DefinitionError([{ ...this.site(), detail: errorMessage(error) }]);
    }
    // An alias can make a value hold itself, which this also catches.
    if (!fitsShape(value, { depth: MAX_DEPTH }))
      throw new DefinitionError([{ ...this.site(), detail: `it is nested more than ${MAX_DEPTH} deep` }]);
    return value;
  }

  private requireUniqueKeys(): void {
    visit(this.document, {
      Map: (_, { items }) => {
        const seen = new Set<unknown>();
        for (const key of items.map((pair) => pair.key).filter(isScalar)) {
          if (seen.has(key.value))
            throw new DefinitionError([{ ...this.siteAt(key.range?.[0] ?? 0), detail: 'Map keys must be unique' }]);
          seen.add(key.value);
        }
      },
    });
  }

  private problemsOf(issue: z.core.$ZodIssue, outer: KeyPath): Problem[] {
    const path = [...outer, ...issue.path];
    // Of a union, the alternative that the author meant is the one whose type at least was right.
    const meant =
      issue.code === 'invalid_union' &&
      issue.errors.find((issues) => !issues.some((inner) => inner.code === 'invalid_type' && inner.path.length === 0));
    if (meant) return meant.flatMap((inner) => this.problemsOf(inner, path));
    const message = /received undefined$/.test(issue.message)
      ? 'required'
      : issue.message.replace(/^Invalid input: /, '');
    const site = this.site(...path, ...(issue.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : []));
    return [{ ...site, detail: path.length > 0 ? `${z.core.toDotPath(path)}: ${message}` : message }];
  }

  private siteAt(offset: number): Site {
    return { file: this.file, line: this.firstLine + Math.max(0, this.lines.linePos(offset).line - 1) };
  }
}
