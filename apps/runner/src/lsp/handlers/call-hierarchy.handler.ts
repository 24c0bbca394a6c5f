import { CallDirection, CallEdge, Callable, type InputOf, type OutputOf, callHierarchy } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import type { CallHierarchyItem, Range } from 'vscode-languageserver-protocol';
import { Handles, type ProjectRequest } from '../../connection/handles.js';
import { Masks } from '../../masking/masks.js';
import { isDependency } from '../disk-scan.js';
import { Inquiry, positionIn } from '../inquiry.js';
import { offsetOfPlace } from '../place.js';
import { inProject, pageOf } from './placing.js';
import { nothingThere } from './position.handler.js';
import { Questions } from './questions.js';
import { kindOf } from './symbols.handler.js';

/** Each function whose calls are followed costs a request to the server. */
const MAX_FOLLOWED = 50;
const MAX_CALL_SITES = 20;
const MAX_NAME_LENGTH = 200;

type Request = InputOf<typeof callHierarchy>;

/** The server wants its own item back, to go on from it. */
interface Node {
  item: CallHierarchyItem;
  callable: Callable;
}

@Injectable()
export class CallHierarchyHandler {
  constructor(private readonly questions: Questions) {}

  @Handles(callHierarchy)
  calls(input: Request, request: ProjectRequest): Promise<OutputOf<typeof callHierarchy>> {
    return this.questions.aboutFile(input, request, async (inquiry, source, masks) => {
      const offset = offsetOfPlace(source, input, masks);
      const prepared = await inquiry
        .request('textDocument/prepareCallHierarchy', positionIn(source, offset))
        .catch(nothingThere);
      if (!prepared?.length) await inquiry.doubtIfOverlooked(source);
      const graph = new CallGraph(inquiry, masks);
      const roots = (await Promise.all((prepared ?? []).map((item) => graph.nodeOf(item)))).filter((node) => !!node);
      for (const direction of input.directions) await graph.explore(roots, direction, input.depth);
      if (graph.unexplained.size > 0) {
        const files = [...graph.unexplained].join(', ');
        inquiry.doubt(`find_references shows more uses, for which the server reports no call, in: ${files}`);
      }
      const edges = graph.edges.toSorted((a, b) => a.depth - b.depth);
      return {
        roots: roots.map(({ callable }) => callable),
        items: pageOf(edges, input),
        total: edges.length,
        outside: graph.outside,
        word: source.wordAt(offset),
      };
    });
  }
}

/** The calls that a server reports between the project's own functions. */
class CallGraph {
  readonly edges: CallEdge[] = [];
  /** How often a function was met that is a library's, or in a secret file. */
  outside = 0;
  /** Files that use a function, and in which the server reports no call to it. */
  readonly unexplained = new Set<string>();

  constructor(
    private readonly inquiry: Inquiry,
    private readonly masks: Masks,
  ) {}

  /** Breadth first, and from each function once, so that recursion ends. */
  async explore(roots: Node[], direction: CallDirection, maxDepth: number): Promise<void> {
    const followed = new Set<string>();
    let level = roots;
    for (let depth = 1; depth <= maxDepth; depth++) {
      const next: Node[] = [];
      for (const node of level) {
        const key = JSON.stringify(node.callable);
        if (followed.has(key)) continue;
        if (followed.add(key).size <= MAX_FOLLOWED) next.push(...(await this.follow(node, direction, depth)));
        else this.inquiry.doubt(`Calls were followed from only ${MAX_FOLLOWED} functions.`);
      }
      level = next;
    }
  }

  async nodeOf(item: CallHierarchyItem): Promise<Node | undefined> {
    const { path } = await this.inquiry.destinationOf(item.uri);
    const { start } = item.selectionRange;
    const source = path === undefined || isDependency(path) ? undefined : await this.inquiry.sourceFor(path, [start]);
    if (!source) {
      this.outside++;
      return undefined;
    }
    // A name can be a string, as a test's title is, or a module's absolute path.
    const name = this.inquiry.server.presentable(this.masks.apply(item.name), MAX_NAME_LENGTH);
    return {
      item,
      callable: { name, kind: kindOf(item), path: source.path, ...source.pointAt(source.offsetOf(start)) },
    };
  }

  /** Adds one function's edges, in the order of the source, and returns their other ends. */
  private async follow(node: Node, direction: CallDirection, depth: number): Promise<Node[]> {
    const neighbours = new Map<string, { other: Node; ranges: Range[] }>();
    for (const [item, ranges] of await this.ask(node, direction)) {
      const other = await this.nodeOf(item);
      if (!other) continue;
      // Some servers list a function once for each call.
      const key = JSON.stringify(other.callable);
      neighbours.set(key, { other, ranges: [...(neighbours.get(key)?.ranges ?? []), ...ranges] });
    }
    const inOrder = [...neighbours.values()].sort((a, b) => bySource(a.other.callable, b.other.callable));
    for (const { other, ranges } of inOrder) {
      const [from, to] = direction === 'incoming' ? [other.callable, node.callable] : [node.callable, other.callable];
      this.edges.push({ direction, depth, from, to, ...(await this.callSites(from, ranges)) });
    }
    return inOrder.map(({ other }) => other);
  }

  private async ask({ item, callable }: Node, direction: CallDirection): Promise<[CallHierarchyItem, Range[]][]> {
    const { inquiry } = this;
    await inquiry.openIfReadable(callable.path);
    if (direction === 'outgoing') {
      const calls = await inquiry.request('callHierarchy/outgoingCalls', { item }).catch(nothingThere);
      return (calls ?? []).map(({ to, fromRanges }) => [to, fromRanges]);
    }
    await inquiry.cover(item.name, 'word');
    const calls = (await inquiry.request('callHierarchy/incomingCalls', { item }).catch(nothingThere)) ?? [];
    await this.noteOtherUses(item, new Set([item.uri, ...calls.map(({ from }) => from.uri)]));
    return calls.map(({ from, fromRanges }) => [from, fromRanges]);
  }

  /** TypeScript finds references in every project, but callers only in the function's own, which often lacks the tests. */
  private async noteOtherUses({ uri, selectionRange }: CallHierarchyItem, callers: Set<string>): Promise<void> {
    const at = { textDocument: { uri }, position: selectionRange.start, context: { includeDeclaration: false } };
    const uses = (await this.inquiry.request('textDocument/references', at).catch(nothingThere)) ?? [];
    const elsewhere = uses.filter((use) => !callers.has(use.uri));
    for (const { path } of (await inProject(this.inquiry, elsewhere)).inside) this.unexplained.add(path);
  }

  private async callSites(
    from: Callable,
    ranges: Range[],
  ): Promise<Pick<CallEdge, 'call_sites' | 'call_sites_omitted'>> {
    const starts = ranges.map(({ start }) => start);
    const source = await this.inquiry.sourceFor(from.path, starts);
    if (!source) return { call_sites: [] };
    const offsets = [...new Set(starts.map((start) => source.offsetOf(start)))].sort((a, b) => a - b);
    return {
      call_sites: offsets.slice(0, MAX_CALL_SITES).map((offset) => source.pointAt(offset)),
      call_sites_omitted: Math.max(0, offsets.length - MAX_CALL_SITES) || undefined,
    };
  }
}

function bySource(a: Callable, b: Callable): number {
  return Number(a.path > b.path) - Number(a.path < b.path) || a.line - b.line || a.column - b.column;
}
