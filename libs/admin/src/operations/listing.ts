import type { Page } from '@farhand/database';
import type { Users } from '@farhand/identity';
import { z } from 'zod';
import { FromText, IsLine, IsWholeNumber, MayBeLeftOut } from './input.js';

export class PageQuery {
  @MayBeLeftOut() @FromText(Number) @IsWholeNumber(1, 200) limit = 50;
  @MayBeLeftOut() @IsLine(1000) cursor?: string;
}

export class UserPageQuery extends PageQuery {
  @MayBeLeftOut() @IsLine(80) username?: string;
}

/** The owner that a list is narrowed to, if any. */
export async function ownerIn({ username }: UserPageQuery, users: Users): Promise<string | undefined> {
  return username === undefined ? undefined : (await users.named(username)).id;
}

export interface Listed<View> {
  items: View[];
  next_cursor?: string;
}

export function ListOf<View>(view: z.ZodType<View, View>): z.ZodType<Listed<View>, Listed<View>> {
  const next_cursor = z.string().optional().describe('Send it as cursor for the next page. The last page has none.');
  return z.object({ items: z.array(view), next_cursor });
}

export function listed<Row, View>({ rows, nextCursor }: Page<Row>, view: (row: Row) => View): Listed<View> {
  return { items: rows.map(view), next_cursor: nextCursor };
}

export const Time = z.string().meta({ format: 'date-time' });

export function timeOf(ms: number): string;
export function timeOf(ms: number | null): string | null;
export function timeOf(ms: number | null): string | null {
  return ms === null ? null : new Date(ms).toISOString();
}
