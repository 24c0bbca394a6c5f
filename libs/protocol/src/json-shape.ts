export interface ShapeLimits {
  depth: number;
  values?: number;
}

/**
 * Whether parsed JSON nests no deeper, and holds no more values, than this. A size in bytes bounds neither: a few
 * kilobytes of brackets overflow `JSON.stringify`, and a schema makes several objects for each bad item of a list.
 */
export function fitsShape(json: unknown, { depth, values = Infinity }: ShapeLimits): boolean {
  let left = values;
  const fits = (value: unknown, room: number): boolean => {
    if (--left < 0) return false;
    if (typeof value !== 'object' || value === null) return true;
    return room > 0 && (Array.isArray(value) ? value : Object.values(value)).every((inner) => fits(inner, room - 1));
  };
  return fits(json, depth);
}
