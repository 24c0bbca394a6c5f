import type { Caller } from '../../support/caller.js';

/** The output of a call and of each continuation after it. */
export async function allPages(caller: Caller, tool: string, args: Record<string, unknown>) {
  const pages = [await caller.ok(tool, args)];
  for (let next; (next = pages.at(-1).continuation);) pages.push(await caller.ok(next.tool, next.arguments));
  return pages;
}
