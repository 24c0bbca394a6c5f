/** Every value of a form's or a query's field. */
export function fieldValues(form: unknown, name: string): string[] {
  const given = (form as Record<string, unknown> | null | undefined)?.[name];
  return [given].flat().filter((value) => typeof value === 'string');
}

/** A field that is missing reads as empty, as one left blank does. */
export function field(form: unknown, name: string): string {
  return fieldValues(form, name)[0] ?? '';
}
