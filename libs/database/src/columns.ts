import { Column } from 'typeorm';

/** Milliseconds since the epoch. A number compares and sorts alike on every database, which a date type does not. */
export function TimeColumn({ nullable = false } = {}): PropertyDecorator {
  // PostgreSQL's driver hands back a bigint as a string.
  const from = (stored: string | number | null): number | null => (stored === null ? null : Number(stored));
  return Column('bigint', { nullable, transformer: { from, to: (value: unknown) => value } });
}
