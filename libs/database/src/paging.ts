import { DomainError } from '@farhand/protocol';
import { type FindOptionsOrder, type FindOptionsWhere, LessThan, MoreThan, type ObjectLiteral } from 'typeorm';
import { z } from 'zod';
import type { Reader } from './database.js';

export interface Paging {
  limit: number;
  cursor?: string;
}

export interface Page<Row> {
  rows: Row[];
  /** Absent on the last page. */
  nextCursor?: string;
}

interface Listing<Row> {
  /** A field that is `undefined` filters nothing. None may be a column of `by`. */
  where?: FindOptionsWhere<Row>;
  /** Columns that together tell any two rows apart. */
  by: (keyof Row & string)[];
  descending?: boolean;
}

/** A cursor holds the last row's place in the order, so rows that come and go between pages shift nothing. */
export async function pageOf<Row extends ObjectLiteral>(
  reader: Reader<Row>,
  { where = {}, by, descending = false }: Listing<Row>,
  { limit, cursor }: Paging,
): Promise<Page<Row>> {
  const filters = Object.fromEntries(Object.entries(where).filter(([, value]) => value !== undefined));
  const last = cursor === undefined ? undefined : placeOf(cursor, by.length);
  const beyond = last?.map((value, at) => ({
    ...filters,
    ...Object.fromEntries(by.slice(0, at).map((column, index) => [column, last[index]])),
    [String(by[at])]: descending ? LessThan(value) : MoreThan(value),
  }));
  const found = await reader.find({
    where: (beyond ?? filters) as FindOptionsWhere<Row>,
    order: Object.fromEntries(by.map((column) => [column, descending ? 'DESC' : 'ASC'])) as FindOptionsOrder<Row>,
    take: limit + 1,
  });
  const rows = found.slice(0, limit);
  const place = JSON.stringify(by.map((column): unknown => rows.at(-1)?.[column]));
  return { rows, nextCursor: found.length > limit ? Buffer.from(place).toString('base64url') : undefined };
}

function placeOf(cursor: string, length: number): (string | number)[] {
  try {
    const place = z.array(z.union([z.string(), z.int()])).length(length);
    return place.parse(JSON.parse(Buffer.from(cursor, 'base64url').toString()));
  } catch {
    throw new DomainError('invalid_arguments', 'That is not a cursor of this list.', "Send a page's next_cursor.");
  }
}
