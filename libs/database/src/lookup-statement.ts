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

/** The rows of each lookup, in one round trip. TypeORM takes longer to build a query than either database to run it. */
export async function lookUp(source: DataSource, lookups: readonly Lookup[]): Promise<Stored[][]> {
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
