import type { DataSource, EntityMetadata, ObjectLiteral } from 'typeorm';
import { isPostgres } from './driver.js';

export type Value = string | number | boolean;

export interface Lookup {
  metadata: EntityMetadata;
  /** A list matches any of its values. */
  where: Record<string, Value | readonly Value[]>;
}

/** A row's values, in the order of its entity's columns. */
export type Stored = unknown[];

/** Lookups that differ only in the value of `column`, as one. */
interface Group extends Lookup {
  column?: string;
  values: Set<Value>;
}

/** The rows of each lookup, in one round trip. */
export async function lookUp(source: DataSource, lookups: readonly Lookup[]): Promise<Stored[][]> {
  // Planning is most of PostgreSQL's work here, and it plans each subquery anew.
  const groups = new Map<string, Group>();
  const members = lookups.map(({ metadata, where }) => {
    const column = Object.keys(where).findLast((name) => ['string', 'number'].includes(typeof where[name]));
    const key = JSON.stringify([metadata.tableName, column, { ...where, ...(column && { [column]: null }) }]);
    const group = groups.get(key) ?? { metadata, where, column, values: new Set<Value>() };
    const value = column === undefined ? undefined : (where[column] as Value);
    if (value !== undefined) group.values.add(value);
    groups.set(key, group);
    return { group, value };
  });
  const asked = [...groups.values()];
  const answers = await select(
    source,
    asked.map(({ metadata, where, column, values }) => ({
      metadata,
      where: { ...where, ...(column && { [column]: [...values] }) },
    })),
  );
  return members.map(({ group, value }) => {
    const rows = answers[asked.indexOf(group)] ?? [];
    if (group.values.size < 2) return rows;
    const at = group.metadata.columns.findIndex(({ databaseName }) => databaseName === group.column);
    return rows.filter((row) => row[at] === value);
  });
}

/** TypeORM takes longer to build a query than either database to run it. */
async function select(source: DataSource, lookups: Lookup[]): Promise<Stored[][]> {
  const { driver } = source;
  const values: Value[] = [];
  const bind = (value: Value): string => driver.createParameter('', values.push(value) - 1);
  const selections = lookups.map(({ metadata, where }, at) => {
    const columns = metadata.columns.map(({ databaseName }) => driver.escape(databaseName)).join();
    const rows = isPostgres(source)
      ? `json_agg(json_build_array(${columns}))::text`
      : `json_group_array(json_array(${columns}))`;
    const conditions = Object.entries(where).map(([column, wanted]) => {
      // PostgreSQL stores no NUL, and would refuse the other callers' lookups with this one.
      const storable = [wanted].flat().filter((value) => !String(value).includes('\0'));
      return `${driver.escape(column)} IN (${storable.map(bind).join() || 'NULL'})`;
    });
    return `(SELECT ${rows} FROM ${driver.escape(metadata.tableName)} WHERE ${conditions.join(' AND ')}) AS "${at}"`;
  });
  const [answers] = await source.query<Record<number, string | null>[]>(`SELECT ${selections.join()}`, values);
  return lookups.map((_, at) => JSON.parse(answers?.[at] ?? '[]') as Stored[]);
}

export function hydrate<Row extends ObjectLiteral>(
  { columns, connection }: EntityMetadata,
  row: Row,
  stored: Stored,
): Row {
  columns.forEach((column, at) =>
    column.setEntityValue(row, connection.driver.prepareHydratedValue(stored[at], column)),
  );
  return row;
}
