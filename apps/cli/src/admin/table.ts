export type Row = Record<string, unknown>;

export function asTable(columns: string[], rows: Row[]): string {
  if (rows.length === 0) return 'None.';
  const heading = columns.map((column) => column.replace(/_at$/, '').replaceAll('_', ' ').toUpperCase());
  return aligned([heading, ...rows.map((row) => columns.map((column) => cell(column, row[column])))]);
}

export function asFields(row: Row): string {
  return aligned(Object.entries(row).map(([name, value]) => [name, cell(name, value)]));
}

function aligned(lines: string[][]): string {
  const widths: number[] = [];
  for (const line of lines) line.forEach(({ length }, at) => (widths[at] = Math.max(widths[at] ?? 0, length)));
  const padded = (line: string[]): string[] => line.map((text, at) => text.padEnd(widths[at] ?? 0));
  return lines.map((line) => padded(line).join('  ').trimEnd()).join('\n');
}

/** Names and paths come from other people, so nothing in one may steer the terminal. */
function cell(name: string, value: unknown): string {
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  const items = [value].flat();
  const text = items.every(isRow) ? items.map((row) => Object.values(row).join(' ')).join(', ') : items.join(' ');
  if (name === 'at' || name.endsWith('_at')) return text.replace(/\.\d+Z$/, 'Z') || '-';
  return text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, '\uFFFD') || '-';
}

function isRow(value: unknown): value is Row {
  return typeof value === 'object' && value !== null;
}
