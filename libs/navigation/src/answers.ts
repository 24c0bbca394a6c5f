import {
  FollowUp,
  type OutputOf,
  SourceLocation,
  continuation,
  type findLocations,
  firstThatFit,
} from '@farhand/protocol';
import type { ProjectCall } from '@farhand/tooling';
import { z } from 'zod';

/** What a result needs besides its list. */
const FRAME_BYTES = 1024;

export const Caveat = z.object({ status: z.literal('incomplete').optional(), note: z.string().optional() });

/** Present only when the list was cut. */
export const Rest = z.object({ total: z.int().optional(), continuation: FollowUp.optional() });

export const Locations = z.object({
  ...Caveat.shape,
  external_results_omitted: z.int().optional(),
  locations: z.array(SourceLocation),
  ...Rest.shape,
});

export function caveat(doubt: string | undefined): z.infer<typeof Caveat> {
  return doubt === undefined ? {} : { status: 'incomplete', note: doubt };
}

/** An empty answer is most often a wrong column, which this shows. */
export function nothingAt(word: string): string {
  return word === '' ? 'No name is at that position.' : `The server has nothing for "${word}".`;
}

/** The items that fit in a result, and the call that gets the others. */
export function paged<Item>(
  tool: string,
  input: { offset: number },
  call: ProjectCall,
  { items, total }: { items: Item[]; total: number },
): [Item[], z.infer<typeof Rest>] {
  const shown = firstThatFit(items, call.maxResultBytes - FRAME_BYTES);
  const offset = input.offset + shown.length;
  if (offset >= total) return [shown, {}];
  return [shown, { total, continuation: continuation(tool, { ...call.selector, ...input, offset }) }];
}

export function locationsResult(
  tool: string,
  input: { offset: number },
  call: ProjectCall,
  found: OutputOf<typeof findLocations>,
): z.infer<typeof Locations> {
  const { total, outside = 0, word, doubt } = found;
  const [locations, rest] = paged(tool, input, call, found);
  return {
    note: total + outside === 0 ? nothingAt(word) : undefined,
    ...caveat(doubt),
    external_results_omitted: outside > 0 ? outside : undefined,
    locations,
    ...rest,
  };
}
