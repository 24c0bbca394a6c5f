import type { Location } from 'vscode-languageserver-protocol';
import type { Inquiry } from '../inquiry.js';

interface Paging {
  offset: number;
  limit: number;
}

export function pageOf<Item>(items: Item[], { offset, limit }: Paging): Item[] {
  return items.slice(offset, offset + limit);
}

/** Those of a server's findings that may be shown, each once and in the order of the source, and how many may not. */
export async function inProject<Found extends Location>(
  inquiry: Inquiry,
  findings: Found[],
): Promise<{ inside: (Found & { path: string })[]; outside: number }> {
  const inside = new Map<string, Found & { path: string }>();
  let outside = 0;
  for (const found of findings) {
    const { path } = await inquiry.destinationOf(found.uri);
    if (path === undefined) outside++;
    else inside.set(JSON.stringify([path, found.range.start, 'name' in found && found.name]), { ...found, path });
  }
  const ordered = [...inside.values()].sort(
    ({ path: a, range: { start: one } }, { path: b, range: { start: other } }) =>
      Number(a > b) - Number(a < b) || one.line - other.line || one.character - other.character,
  );
  return { inside: ordered, outside };
}
